//! Holds the compiler's imports to the order of its layout, which `docs/architecture.md` explains.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// Plain data, which every module may use.
const BASE: &[&str] = &["diagnostic", "hash", "limits", "scalar", "target", "types"];
const PASSES: &[&str] = &["simplify", "schedule", "gpu", "tasks", "lower"];

/// The top-level modules that `module` may import, besides itself and `BASE`.
fn allowed(module: &str) -> Vec<&'static str> {
    match module {
        "ir" => Vec::new(),
        "analysis" => vec!["ir"],
        "frontend" => vec!["ir", "analysis"],
        "codegen" => vec!["ir", "analysis", "lower"],
        "pipeline" => [&["ir", "analysis", "frontend", "codegen"], PASSES].concat(),
        "expand" => vec!["ir", "frontend", "lower", "codegen", "pipeline"],
        "testing" => vec!["ir", "analysis", "frontend", "tasks", "lower", "pipeline"],
        _ if BASE.contains(&module) => Vec::new(),
        _ if PASSES.contains(&module) => vec!["ir", "analysis"],
        _ => panic!("`{module}` has no place in the layout"),
    }
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
    found
}

/// The top-level modules that the paths in `tokens` name. `depth` is how many `super`s lead to the crate's root.
fn imports(tokens: TokenStream, depth: usize) -> Vec<String> {
    let mut found = Vec::new();
    let mut supers = 0;
    let mut is_at_root = false;
    for token in tokens {
        match token {
            TokenTree::Punct(colon) if colon.as_char() == ':' => continue,
            TokenTree::Ident(name) if name == "crate" || name == "super" => {
                supers += 1;
                is_at_root = name == "crate" || supers == depth;
                continue;
            }
            TokenTree::Ident(name) if is_at_root => found.push(name.to_string()),
            TokenTree::Group(list) if is_at_root => {
                let paths = Vec::from_iter(list.stream());
                let is_comma = |token: &TokenTree| token.to_string() == ",";
                let firsts = paths.split(is_comma).filter_map(<[_]>::first);
                found.extend(firsts.map(ToString::to_string));
            }
            TokenTree::Group(inner) => found.extend(imports(inner.stream(), depth)),
            _ => {}
        }
        supers = 0;
        is_at_root = false;
    }
    found
}

#[test]
fn imports_run_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for path in sources(&root) {
        let file = path.strip_prefix(&root).unwrap().with_extension("");
        let names = Vec::from_iter(file.iter().map(|name| name.to_str().unwrap()));
        // A pass's tests drive the pipeline up to that pass.
        if ["lib", "mutation"].contains(&names[0]) || names.contains(&"tests") {
            continue;
        }
        let depth = names.iter().filter(|name| **name != "mod").count();
        // Only code under `cfg(test)` can name `testing`, which users' builds lack.
        let allowed = [&allowed(names[0]), BASE, &["testing"], &names[..1]].concat();
        for import in imports(fs::read_to_string(&path).unwrap().parse().unwrap(), depth) {
            if !allowed.contains(&import.as_str()) {
                faults.push(format!("{}.rs imports `{import}`", file.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_way_to_the_root_is_seen() {
    let source = "use crate::{gpu::x, lower}; use super::super::tasks; use super::sibling; fn f() { crate::ir::g() }";
    let found = imports(source.parse().unwrap(), 2);
    assert_eq!(found, ["gpu", "lower", "tasks", "ir"]);
}
