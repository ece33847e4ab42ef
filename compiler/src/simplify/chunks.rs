//! Drops the marks on the starts of chunks, once the dependence test has had its use of them.
//!
//! ```text
//! a[Chunk(i * n, i, n, 0) + j]   =>   a[i * n + j]
//! ```
//!
//! Sound because such a mark has the value of its first operand.

use crate::ir::{self, Kind, Op, Program, Substitution};

pub fn expand_chunks(program: &mut Program) {
    if !program.values.any(|node| node.op == Op::Chunk) {
        return;
    }
    program.for_each_body(|program, body| {
        let values = &mut program.values;
        let mut roots = Vec::new();
        ir::visit(body, &mut |statement| match statement.kind {
            Kind::Let(named) => roots.push(named),
            _ => roots.extend(statement.kind.operands()),
        });
        let mut starts = Substitution::default();
        // Operands come first, so a chunk of a chunk finds the outer one replaced.
        for value in values.reachable(roots, |_| false) {
            if values[value].op == Op::Chunk {
                let start = values.substitute(values[value].operands[0], &mut starts);
                starts.insert(value, start);
            }
        }
        values.substitute_in(body, &mut starts);
    });
}
