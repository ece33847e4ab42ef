//! Holds the compiler's imports to the order of its layout, which `docs/architecture.md` explains.

mod imports;

use std::path::Path;

use imports::{Import, is_within};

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

#[test]
fn imports_run_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for Import { file, from, to } in imports::of_crate(&root) {
        let module = from.split("::").next().unwrap();
        // A pass's tests drive the pipeline up to that pass.
        let is_test = file.with_extension("").iter().any(|name| name == "tests");
        if is_test || ["", "mutation"].contains(&module) {
            continue;
        }
        // Only code under `cfg(test)` can name `testing`, which users' builds lack.
        let allowed = [&allowed(module), BASE, &["testing", module]].concat();
        if !allowed.iter().any(|allowed| is_within(&to, allowed)) {
            faults.push(format!("{} imports `{to}`", file.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
