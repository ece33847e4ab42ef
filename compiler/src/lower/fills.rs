//! Fills a long local array in its place.
//!
//! ```text
//! store a = [x; 1000]   =>   for k < 1000 { store a[k] = x }
//! ```
//!
//! Otherwise a temporary is filled and copied. Mesa writes such a copy out element by element, and llvmpipe takes minutes
//! to compile that. It is sound because `x` is a value, which no store changes.

use crate::diagnostic::Span;
use crate::ir::builder::{at, in_order};
use crate::ir::{self, Block, Kind, Op, Place, Program, Root, Statement, Step, Value, Values};
use crate::target::LISTED_REPEATS;

/// For a task's code, once all variables in it are an invocation's own.
pub fn fill_in_place(program: &mut Program, body: &mut Block) {
    let is_fill = |program: &Program, kind: &Kind| match kind {
        Kind::Store(place, value) => {
            matches!(place.root, Root::Var(_)) && holds_long_array(&program.values, *value)
        }
        _ => false,
    };
    if !ir::any(body, |kind| is_fill(program, kind)) {
        return;
    }
    ir::rewrite(body, &mut |Statement { kind, span }, block| match kind {
        Kind::Store(ref place, value) if is_fill(program, &kind) => {
            block.extend(store(program, place.clone(), value, span))
        }
        _ => block.push(kind.at(span)),
    });
}

pub fn fill_in_helpers(program: &mut Program) {
    for index in 0..program.functions.len() {
        let mut body = std::mem::take(&mut program.functions[index].body);
        fill_in_place(program, &mut body);
        program.functions[index].body = body;
    }
}

fn holds_long_array(values: &Values, value: Value) -> bool {
    let node = &values[value];
    let mut parts = node.operands.iter();
    match node.op {
        Op::Repeat if node.ty.arity() > LISTED_REPEATS => true,
        Op::Repeat | Op::Compose => parts.any(|part| holds_long_array(values, *part)),
        _ => false,
    }
}

fn store(program: &mut Program, place: Place, value: Value, span: Span) -> Block {
    if !holds_long_array(&program.values, value) {
        return vec![Kind::Store(place, value).at(span)];
    }
    let node = program.values[value].clone();
    if node.op == Op::Repeat {
        return vec![in_order(program, node.ty.arity(), span, |program, k| {
            store(program, at(&place, k), node.operands[0], span)
        })];
    }
    let parts = node.operands.into_iter().zip(0..);
    parts
        .flat_map(|(part, index)| store(program, place.then(Step::Part(index)), part, span))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::Stages;

    fn copies_an_array(start: &str, element: &str) -> bool {
        let stages = Stages::of(&format!(
            "fn count(mut x: u32) -> u32 {{
                let mut t = {start};
                while x > 0 {{ let k = x as usize % 40; {element} += 1; x /= 3; }}
                let k = 7; {element}
            }}
            fn k(a: &mut [u32]) {{
                for x in a {{ let mut t = {start}; let k = *x as usize % 40; {element} = count(*x); let k = 9; *x = {element}; }}
            }}"
        ));
        let shaders = [stages.shaders(), stages.fragment_shaders().unwrap()].concat();
        shaders.iter().any(|glsl| glsl.contains("filled"))
    }

    #[test]
    fn a_long_array_is_filled_where_it_lies() {
        assert!(!copies_an_array("[1u32; 40]", "t[k]"));
        assert!(!copies_an_array("[[1u32; 40]; 2]", "t[k % 2][k]"));
        assert!(!copies_an_array("(true, [1u32; 40])", "t.1[k]"));
    }
}
