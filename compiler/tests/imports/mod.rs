//! Finds what each file of a crate names of that crate. The runtime's test of its layout uses this too.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// One path in the source, both ends written from the crate's root, as in `gpu::tiles`.
pub struct Import {
    pub file: PathBuf,
    /// The module in which it stands, which may be an inline one.
    pub from: String,
    pub to: String,
}

/// All paths that start with `crate` or `super` in the crate whose sources are in `root`.
pub fn of_crate(root: &Path) -> Vec<Import> {
    let mut found = Vec::new();
    for path in sources(root) {
        let file = path.strip_prefix(root).unwrap();
        let stem = file.with_extension("");
        let names = stem.iter().map(|name| name.to_str().unwrap());
        let module = Vec::from_iter(names.filter(|name| !["mod", "lib"].contains(name)));
        let text = fs::read_to_string(&path).unwrap();
        let imports = of_text(&text, &module.join("::")).into_iter();
        found.extend(imports.map(|(from, to)| Import {
            file: file.into(),
            from,
            to,
        }));
    }
    found
}

/// Whether `path` is `module` or lies inside it.
pub fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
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

fn of_text(text: &str, module: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    scan(text.parse().unwrap(), module, &mut found);
    found
}

fn scan(tokens: TokenStream, module: &str, found: &mut Vec<(String, String)>) {
    let tokens = Vec::from_iter(tokens);
    let mut rest = &tokens[..];
    loop {
        rest = match rest {
            [] => return,
            // `$crate` is for code that is expanded in another crate.
            [TokenTree::Punct(dollar), TokenTree::Ident(_), rest @ ..]
                if dollar.as_char() == '$' =>
            {
                rest
            }
            // A visibility imports nothing.
            [TokenTree::Ident(keyword), TokenTree::Group(_), rest @ ..] if keyword == "pub" => rest,
            [
                TokenTree::Ident(keyword),
                TokenTree::Ident(name),
                TokenTree::Group(items),
                rest @ ..,
            ] if keyword == "mod" => {
                scan(items.stream(), &join(module, &name.to_string()), found);
                rest
            }
            [TokenTree::Ident(first), after @ ..]
                if (first == "crate" || first == "super") && after_colons(after).is_some() =>
            {
                follow(rest, module, &mut |to| found.push((module.to_owned(), to)))
            }
            [TokenTree::Group(inner), rest @ ..] => {
                scan(inner.stream(), module, found);
                rest
            }
            [_, rest @ ..] => rest,
        };
    }
}

/// Reads a path that goes on from `start`, and reports each place at which it ends. Returns the tokens after it.
fn follow<'a>(
    tokens: &'a [TokenTree],
    start: &str,
    report: &mut dyn FnMut(String),
) -> &'a [TokenTree] {
    match tokens {
        [TokenTree::Ident(name), rest @ ..] => {
            let path = match &*name.to_string() {
                "crate" => String::new(),
                "self" => start.to_owned(),
                "super" => start.rsplit_once("::").unwrap_or_default().0.to_owned(),
                name => join(start, name),
            };
            match after_colons(rest) {
                Some(rest) => follow(rest, &path, report),
                None => {
                    report(path);
                    rest
                }
            }
        }
        [TokenTree::Group(list), rest @ ..] if list.delimiter() == Delimiter::Brace => {
            let list = Vec::from_iter(list.stream());
            let branches = list.split(|token| token.to_string() == ",");
            for branch in branches.filter(|branch| !branch.is_empty()) {
                follow(branch, start, report);
            }
            rest
        }
        // A glob, or generic arguments.
        _ => {
            report(start.to_owned());
            tokens
        }
    }
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (colons, rest) = tokens.split_first_chunk::<2>()?;
    let are_colons = colons.iter().all(|token| token.to_string() == ":");
    are_colons.then_some(rest)
}

fn join(module: &str, name: &str) -> String {
    match module {
        "" => name.to_owned(),
        _ => format!("{module}::{name}"),
    }
}

#[test]
fn every_way_to_another_module_is_seen() {
    let text = "use crate::{gpu::{self, x::*}, lower as l,}; use super::super::tasks; use super::sibling;
        pub(crate) fn f() { $crate::elsewhere; crate::ir::g::<crate::T>() } pub(super) mod inner { use super::super::up; }";
    let found = of_text(text, "a::b");
    let paths = Vec::from_iter(found.iter().map(|(_, to)| to));
    let expected = [
        "gpu",
        "gpu::x",
        "lower",
        "tasks",
        "a::sibling",
        "ir::g",
        "T",
        "a::up",
    ];
    assert_eq!(paths, expected);
    assert_eq!(found[7].0, "a::b::inner");
}
