//! What an iteration has to remember when its body is cut into several loops over threads.

use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::builder::at;
use crate::ir::{self, Block, Copier, Kind, Place, Program, Statement, Value, Var};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// For each variable and value that outlives its piece, an array with an element for each thread.
pub struct State {
    vars: Vec<(Var, Place)>,
    values: Vec<(Value, Place)>,
}

impl State {
    /// Declares the arrays in `group`.
    pub fn new(
        program: &mut Program,
        pieces: &[&[Statement]],
        span: Span,
        group: &mut Block,
    ) -> State {
        let (vars, values) = outliving(program, pieces);
        let mut array = |program: &mut Program, name: &str, ty: Ty| {
            program.declare(
                &format!("_{name}"),
                Ty::Array(ty.into(), GROUP_SIZE),
                span,
                group,
            )
        };
        let vars = vars
            .into_iter()
            .map(|var| {
                (
                    var,
                    array(
                        program,
                        &program.vars[var.0].name.clone(),
                        program.vars[var.0].ty.clone(),
                    ),
                )
            })
            .collect();
        let name =
            |program: &Program, value| program.values.name(value).unwrap_or("kept").to_owned();
        let values = values
            .into_iter()
            .map(|it| {
                (
                    it,
                    array(program, &name(program, it), program.values[it].ty.clone()),
                )
            })
            .collect();
        State { vars, values }
    }

    /// The words that one iteration keeps.
    pub fn words(program: &Program, pieces: &[&[Statement]]) -> u32 {
        let (vars, values) = outliving(program, pieces);
        vars.iter()
            .map(|var| &program.vars[var.0].ty)
            .chain(values.iter().map(|it| &program.values[*it].ty))
            .map(Ty::words)
            .sum()
    }

    /// Sets a copier up for a thread's piece, with loads of what the `earlier` statements defined.
    pub fn resume(
        &self,
        program: &mut Program,
        copier: &mut Copier,
        thread: Value,
        earlier: &[Statement],
        span: Span,
        block: &mut Block,
    ) {
        copier.places.extend(
            self.vars
                .iter()
                .map(|(var, array)| (*var, at(array, thread))),
        );
        for (value, array) in self.defined_in(earlier) {
            copier
                .values
                .insert(*value, program.load(at(array, thread), span, block));
        }
    }

    /// Stores what the piece, which has just been copied, defined.
    pub fn suspend(
        &self,
        copier: &Copier,
        thread: Value,
        piece: &[Statement],
        span: Span,
        block: &mut Block,
    ) {
        block.extend(
            self.defined_in(piece).map(|(value, array)| {
                Kind::Store(at(array, thread), copier.values[value]).at(span)
            }),
        );
    }

    fn defined_in(&self, block: &[Statement]) -> impl Iterator<Item = &(Value, Place)> {
        self.values
            .iter()
            .filter(|(value, _)| block.iter().any(|it| it.kind.bound().contains(value)))
    }
}

fn outliving(program: &Program, pieces: &[&[Statement]]) -> (Vec<Var>, Vec<Value>) {
    let (mut vars, mut values) = (Vec::new(), Vec::new());
    for (index, piece) in pieces.iter().enumerate() {
        let (mut roots, mut touched) = (Vec::new(), HashSet::default());
        for later in &pieces[index + 1..] {
            ir::visit(later, &mut |Statement { kind, .. }| {
                roots.extend(kind.operands());
                touched.extend(kind.place().map(|place| place.root));
            });
        }
        let used = program.values.reachable(roots, |_| false);
        for Statement { kind, .. } in *piece {
            match kind {
                Kind::Declare(var) if touched.contains(&ir::Root::Var(*var)) => vars.push(*var),
                Kind::For(_) => {}
                _ => values.extend(
                    kind.bound()
                        .into_iter()
                        .filter(|it| used.binary_search(it).is_ok()),
                ),
            }
        }
    }
    (vars, values)
}

/// Without the names that the author gave. A copy in another piece may not have what such a name is made of.
pub fn unnamed(block: &[Statement]) -> Block {
    let mut block = block.to_vec();
    ir::rewrite(&mut block, &mut |statement, block| {
        block.extend(Some(statement).filter(|it| !matches!(it.kind, Kind::Let(_))))
    });
    block
}
