//! For Vitric's own tests: writes every shader of a test binary into a file beside it, for a validator to read,
//! and every refusal of the fragment back ends.
//!
//! The file is named after the binary and begun anew by each compilation, so it holds just what the binary does.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::Ident;

use crate::pipeline::{Compiled, Dialect};

pub fn kernel(name: &Ident, compiled: &Compiled) {
    compiled
        .checked
        .iter()
        .for_each(|checked| kernel(name, checked));
    match &compiled.fragment {
        Some(Ok(dialect)) => shaders(name, "fragment", dialect),
        Some(Err(refusal)) => entry(name, "refusal", refusal.needs),
        None => {}
    }
    shaders(name, "compute", &compiled.compute);
}

fn shaders(name: &Ident, kind: &str, dialect: &Dialect) {
    for plain in &dialect.shaders {
        for written in plain.resumable.as_deref().into_iter().chain([plain]) {
            entry(name, kind, &written.glsl);
        }
    }
}

/// An entry has a line with its kind, a line with its kernel, and a text that ends in a zero byte.
fn entry(kernel: &Ident, kind: &str, text: &str) {
    static RECORD: LazyLock<Option<File>> = LazyLock::new(beside_test_binary);
    let Some(mut record) = RECORD.as_ref() else {
        return;
    };
    write!(record, "{kind}\n{kernel}\n{text}\0").expect("the record of shaders can be written");
}

/// A procedural macro runs inside rustc, whose arguments say what it is building.
fn beside_test_binary() -> Option<File> {
    let arguments = Vec::from_iter(std::env::args());
    let after = |flag: &str| {
        arguments
            .iter()
            .skip_while(|argument| *argument != flag)
            .nth(1)
    };
    arguments.iter().find(|argument| *argument == "--test")?;
    let suffix = arguments
        .iter()
        .find_map(|argument| argument.strip_prefix("extra-filename="))?;
    let path =
        Path::new(after("--out-dir")?).join(format!("{}{suffix}.shaders", after("--crate-name")?));
    Some(File::create(path).expect("rustc's output folder can be written"))
}
