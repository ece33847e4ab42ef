//! A compiled kernel as the runtime's tables.
//!
//! They are written as text and parsed once, which in a debug build is far quicker than building tokens.

use std::collections::HashMap;
use std::fmt::Write;

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;

use super::{host, messages, private, runtime};
use crate::ast::Stream;
use crate::diagnostic::Span;
use crate::glsl::Written;
use crate::ir::{Program, Space};
use crate::lower::{GROUP_SIZE, PANIC_WORDS, Shader, Work};
use crate::pipeline::Compiled;
use crate::types::Ty;

/// An expression of type `&'static Kernel`.
pub fn kernel(name: &Ident, compiled: Compiled) -> TokenStream {
    text(name, compiled).parse().expect("generated code is made of Rust's tokens")
}

fn text(name: &Ident, mut compiled: Compiled) -> String {
    #[cfg(feature = "__verify")]
    super::record::shaders(name, &compiled.shaders);
    let host = host::program(&compiled.program, &compiled.lowered, &mut compiled.sites);
    let checked = compiled.checked.take().map_or("None".into(), |it| format!("Some({})", text(name, *it)));
    let Compiled { program, lowered, shaders, sites, .. } = &compiled;
    let tasks = list(lowered.shaders.iter().zip(shaders), |(shader, written)| task(program, shader, written));
    let (mut formatters, mut functions) = (HashMap::new(), String::new());
    let sites = list(&sites.list, |(site, span)| {
        let next = format!("message{}", formatters.len());
        let message = formatters.entry(site).or_insert_with(|| {
            functions += &messages::formatter(&next, site);
            next
        });
        let words: u32 = site.types.iter().map(Ty::words).sum();
        format!(
            "Site {{ message: {message}, words: {words}, to_stderr: {}, source: {} }}",
            site.stream == Some(Stream::Stderr),
            source(*span)
        )
    });
    let buffers = list(&program.buffers, |buffer| format!("{:?}", buffer.name));
    // A module of its own keeps the user's names out.
    format!(
        "{{
            #[allow(warnings, clippy::all, clippy::pedantic, clippy::nursery, unconditional_panic)]
            mod generated {{
                use {}::*;
                use {runtime}::{{Access, Kernel, glam::*}};
                const _: () = assert!(GROUP_SIZE == {GROUP_SIZE} && PANIC_WORDS == {PANIC_WORDS});
                pub static KERNEL: Kernel = kernel(KernelTable {{
                    name: {:?}, source: {}, buffers: {buffers}, tasks: {tasks}, sites: {sites}, state_words: {}, host,
                    checked: {checked},
                }});
                {host}
                {functions}
            }}
            &generated::KERNEL
        }}",
        private(),
        name.unraw().to_string(),
        source(name.span().into()),
        lowered.state_words,
        runtime = runtime(),
    )
}

fn task(program: &Program, shader: &Shader, written: &Written) -> String {
    let mut notes = Vec::from_iter(shader.notes.iter().map(|(span, note)| (span.line(), note)));
    notes.sort();
    notes.dedup();
    format!(
        "task(TaskTable {{
            parallel: {}, source: {}, last_line: {}, notes: {}, glsl: {:?}, subscripts: &{:?}, bindings: {},
            uses_state: {}, needs_f64: {},
        }})",
        !matches!(shader.work, Work::Serial { .. }),
        source(shader.span),
        shader.span.last_line().max(shader.span.line()),
        list(notes, |note| format!("{note:?}")),
        written.glsl,
        written.subscripts,
        list(&written.buffers, |buffer| binding(program, shader, *buffer)),
        written.uses_state,
        written.needs_f64,
    )
}

fn binding(program: &Program, shader: &Shader, index: usize) -> String {
    let (buffer, storage) = (&program.buffers[index], shader.storage[&Space::Buffer(index)]);
    let (element, access) = (
        &buffer.element,
        ["Read", "Read", "Write", "ReadWrite"][usize::from(storage.read) + 2 * usize::from(storage.written)],
    );
    let fields = if matches!(element, Ty::Struct(_)) && !buffer.is_scratch { element.arity() } else { 0 };
    format!(
        "binding(BindingTable {{
            name: {:?}, buffer: {index}, access: Access::{access}, element: {:?}, stride: {}, fields: {},
            has_narrow_scalars: {},
        }})",
        buffer.name,
        element.to_string(),
        buffer.stride(),
        list(0..fields, |it| format!(
            "{:?}",
            (element.part_name(it), element.part(it).to_string(), element.byte_offset(it))
        )),
        element.bytes() != 4 * element.words(),
    )
}

fn source(span: Span) -> String {
    format!("Source {{ file: {:?}, line: {}, column: {} }}", span.file(), span.line(), span.column())
}

fn list<T>(items: impl IntoIterator<Item = T>, mut text: impl FnMut(T) -> String) -> String {
    let mut list = String::from("&[");
    items.into_iter().for_each(|item| _ = write!(list, "{}, ", text(item)));
    list + "]"
}
