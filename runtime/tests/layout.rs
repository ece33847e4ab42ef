//! Holds the runtime's imports to the order of its layout, which `docs/architecture.md` explains.

#[path = "../../compiler/tests/imports/mod.rs"]
mod imports;

use std::path::Path;

use imports::{Import, is_within};

/// What the API and the back ends both need. Each may import those before it.
const BASE: &[&str] = &["info", "error", "tables", "bundle"];
/// Its types name each other, as a device makes buffers and a buffer keeps its device.
const API: &[&str] = &[
    "buffer", "confirm", "device", "kernel", "launch", "padding", "pending", "profile",
];

const ENGINE: &str = "backend::engine";
const ANY: &str = "backend::any";
const CPU: &str = "backend::cpu";
const GL: &str = "backend::gl";
const CONTEXT: &str = "backend::gl::context";
const DRIVER: &str = "backend::gl::driver";
const COMMON: &str = "backend::gl::common";
const FUEL: &str = "backend::gl::fuel";
const COMPUTE: &str = "backend::gl::compute";
const FRAGMENT: &str = "backend::gl::fragment";

/// The innermost layer in which a path lies.
fn layer(path: &str) -> &str {
    [
        CONTEXT, DRIVER, COMMON, FUEL, COMPUTE, FRAGMENT, GL, CPU, ANY, ENGINE,
    ]
    .into_iter()
    .find(|layer| is_within(path, layer))
    .unwrap_or_else(|| path.split("::").next().unwrap())
}

/// The layers that `layer` may import, besides itself.
fn allowed(layer: &str) -> Vec<&'static str> {
    if let Some(position) = BASE.iter().position(|base| *base == layer) {
        return BASE[..position].to_vec();
    }
    let above_base = match layer {
        ENGINE => Vec::new(),
        CPU | CONTEXT => vec![ENGINE],
        DRIVER => vec![ENGINE, CONTEXT],
        COMMON | FUEL => vec![ENGINE, DRIVER],
        COMPUTE | FRAGMENT => vec![ENGINE, CONTEXT, DRIVER, COMMON, FUEL],
        GL => vec![ENGINE, CONTEXT, DRIVER, COMPUTE, FRAGMENT],
        ANY => vec![ENGINE, CPU, DRIVER, COMPUTE, FRAGMENT],
        "backend" => vec![ENGINE, ANY, GL, CONTEXT],
        "library" => API.to_vec(),
        "interop" => [API, &[ENGINE, ANY, GL, CONTEXT, DRIVER, FRAGMENT]].concat(),
        _ if API.contains(&layer) => [API, &[ENGINE, "backend"]].concat(),
        _ => panic!("`{layer}` has no place in the layout"),
    };
    [BASE, &above_base].concat()
}

fn faults(imports: &[Import]) -> Vec<String> {
    let mut faults = Vec::new();
    for Import { file, from, to } in imports {
        // Tests reach what they test through the API, and the spy stands between any layer and the driver.
        let is_test = |path: &str| path.split("::").any(|name| name == "tests");
        if from.is_empty() || is_within(from, "__private") || is_test(from) || is_test(to) {
            continue;
        }
        let origin = layer(from);
        let target = layer(home(to, imports));
        if target != origin && !allowed(origin).contains(&target) {
            faults.push(format!("{} imports `{to}`, of `{target}`", file.display()));
        }
    }
    faults
}

/// Where a path leads, if it starts with one of the root's re-exports.
fn home<'a>(path: &'a str, imports: &'a [Import]) -> &'a str {
    let first = path.split("::").next();
    let reexport = imports
        .iter()
        .find(|import| import.from.is_empty() && import.to.rsplit("::").next() == first);
    reexport.map_or(path, |import| &import.to)
}

fn imports() -> Vec<Import> {
    imports::of_crate(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

#[test]
fn imports_run_one_way() {
    let faults = faults(&imports());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_import_against_the_order_is_a_fault_even_through_a_reexport() {
    let mut imports = imports();
    let before = faults(&imports).len();
    let wrong = [
        ("backend::gl::compute::parts", "Device"),
        ("backend::gl::driver", "backend::gl::fragment::Texels"),
        ("backend::cpu", "backend::open"),
        ("buffer::view", "backend::gl::driver::Gl"),
        ("pending", "backend::any::on_gl::context"),
        ("launch", "grid::Field"),
        ("tables", "Kernel"),
        ("error::wording", "Bundle"),
    ];
    imports.extend(wrong.map(|(from, to)| Import {
        file: from.into(),
        from: from.into(),
        to: to.into(),
    }));
    assert_eq!(faults(&imports).len() - before, wrong.len());
}
