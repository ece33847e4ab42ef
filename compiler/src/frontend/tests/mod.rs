//! Tests of the front end as a whole.

mod limits;
mod surplus;
mod wide;

use super::typeck::{Source, World};
use super::{irgen, parse};
use crate::hash::HashMap;
use crate::ir::Program;

/// The IR of a function that has all its helpers in its body, or the first error.
fn generated(source: &str) -> Result<Program, String> {
    let tokens = parse::tokens(source)?;
    let item = parse::item(tokens.clone()).map_err(|error| error.message)?;
    let unit = parse::unit(&item).map_err(|errors| errors[0].message.clone())?;
    let source = Source {
        tokens: Some(tokens),
        imports: vec![None; unit.imports.len()],
    };
    let mut world = World::new(HashMap::from_iter([(0, source)]));
    let kernel = world.marked(0, proc_macro2::Span::call_site().into());
    let program = kernel.and_then(|kernel| {
        world.check_unit(&kernel)?;
        irgen::kernel(&mut world, &kernel)
    });
    program.map_err(|error| error.message)
}
