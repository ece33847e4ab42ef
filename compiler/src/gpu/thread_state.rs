//! What a thread has to remember when an iteration is cut into pieces, each of which is a loop over threads.
//!
//! It is kept in arrays with an element for each thread, which `lower::storage_classes` puts into registers.

use crate::analysis::footprint::Footprint;
use crate::diagnostic::Span;
use crate::ir::builder::{at, only_if};
use crate::ir::{self, Block, Copier, Kind, Place, Program, Root, Statement, Value, Var};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// An array for each variable and value that outlives its piece.
pub struct State {
    vars: Vec<(Var, Place)>,
    values: Vec<(Value, Place)>,
    span: Span,
}

impl State {
    /// Declares the arrays in `group`.
    pub fn new(program: &mut Program, pieces: &[Block], span: Span, group: &mut Block) -> State {
        let (vars, values) = outliving(program, pieces);
        let vars = Vec::from_iter(vars.into_iter().map(|var| {
            let variable = program.vars[var.0].clone();
            let array = for_each_thread(program, &variable.name, variable.ty, span, group);
            (var, array)
        }));
        let values = Vec::from_iter(values.into_iter().map(|value| {
            let name = program.values.name(value).unwrap_or("kept").to_owned();
            let ty = program.values[value].ty.clone();
            (value, for_each_thread(program, &name, ty, span, group))
        }));
        State { vars, values, span }
    }

    /// The words that one iteration keeps.
    pub fn words(program: &Program, pieces: &[Block]) -> u32 {
        let (vars, values) = outliving(program, pieces);
        let of_vars = vars.iter().map(|var| &program.vars[var.0].ty);
        let of_values = values.iter().map(|value| &program.values[*value].ty);
        of_vars.chain(of_values).map(Ty::words).sum()
    }

    /// Sets a copier up for a thread's piece, with loads of what the `earlier` statements defined.
    pub fn resume(
        &self,
        program: &mut Program,
        copier: &mut Copier,
        thread: Value,
        earlier: &[Statement],
        block: &mut Block,
    ) {
        for (var, array) in &self.vars {
            copier.places.insert(*var, at(array, thread));
        }
        for (value, array) in self.defined_in(earlier) {
            let kept = program.load(at(array, thread), self.span, block);
            copier.values.insert(*value, kept);
        }
    }

    /// Stores what the piece, which has just been copied, defined.
    pub fn suspend(&self, copier: &Copier, thread: Value, piece: &[Statement], block: &mut Block) {
        for (value, array) in self.defined_in(piece) {
            block.push(Kind::Store(at(array, thread), copier.values[value]).at(self.span));
        }
    }

    fn defined_in(&self, block: &[Statement]) -> impl Iterator<Item = &(Value, Place)> {
        let bound = Vec::from_iter(block.iter().flat_map(|statement| statement.kind.bound()));
        self.values
            .iter()
            .filter(move |(value, _)| bound.contains(value))
    }
}

/// Which threads have not panicked. A panic ends only a thread's piece, and its later pieces rely on the checks so far:
/// without them they could store outside a view.
pub struct Survivors {
    /// `None` if nothing is to be relied on.
    flags: Option<Place>,
    span: Span,
}

impl Survivors {
    /// Declares a flag for each thread in `group`, if code that later pieces rely on `can_panic`.
    pub fn new(program: &mut Program, can_panic: bool, span: Span, group: &mut Block) -> Survivors {
        let flags = can_panic.then(|| for_each_thread(program, "passed", Ty::BOOL, span, group));
        Survivors { flags, span }
    }

    /// The piece, which now notes whether the thread comes to its end.
    pub fn watch(&self, program: &mut Program, thread: Value, piece: Block) -> Block {
        let Some(flags) = &self.flags else {
            return piece;
        };
        let [lower, raise] = [false, true].map(|passed| {
            Kind::Store(at(flags, thread), program.values.bool(passed)).at(self.span)
        });
        [vec![lower], piece, vec![raise]].concat()
    }

    /// The piece, for a thread that came to the end of the last one that was watched.
    pub fn guard(&self, program: &mut Program, thread: Value, piece: Block) -> Block {
        let Some(flags) = &self.flags else {
            return piece;
        };
        let mut block = Vec::new();
        let passed = program.load(at(flags, thread), self.span, &mut block);
        block.push(only_if(passed, piece, self.span));
        block
    }
}

/// Without the names that the author gave. A copy in another piece may not have what such a name is made of.
pub fn unnamed(block: &[Statement]) -> Block {
    let mut block = block.to_vec();
    ir::rewrite(&mut block, &mut |statement, block| {
        if !matches!(statement.kind, Kind::Let(_)) {
            block.push(statement);
        }
    });
    block
}

fn for_each_thread(
    program: &mut Program,
    name: &str,
    ty: Ty,
    span: Span,
    group: &mut Block,
) -> Place {
    let array = Ty::Array(ty.into(), GROUP_SIZE);
    program.declare(&format!("_{name}"), array, span, group)
}

/// The variables and values that one piece defines and a later one uses.
fn outliving(program: &Program, pieces: &[Block]) -> (Vec<Var>, Vec<Value>) {
    let mut vars = Vec::new();
    let mut values = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let later = Footprint::of(program, &pieces[index + 1..].concat());
        for Statement { kind, .. } in piece {
            match *kind {
                Kind::Declare(var) if later.effects.uses(Root::Var(var)) => vars.push(var),
                Kind::For(_) => {}
                _ => values.extend(kind.bound().into_iter().filter(|value| later.needs(*value))),
            }
        }
    }
    (vars, values)
}
