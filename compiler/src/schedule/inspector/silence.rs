//! Makes the inspector of a loop that prints neither print nor panic. A panic is left to the loop, which prints first.
//!
//! ```text
//! check ok; x = f(a)   =>   if !ok { continue }; if !f_succeeds(a) { continue }; x = f(a)
//! ```

use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::{self, Block, Function, Kind, Label, Program};
use crate::types::Ty;

/// `label` is that of the loop whose body this is.
pub fn silence(program: &mut Program, body: &mut Block, label: Label) {
    let mut silencer = Silencer {
        program,
        predicates: HashMap::default(),
    };
    silencer.avoid_panics(body, &Kind::Continue(label));
    ir::retain(body, &mut |statement| !statement.kind.is_print());
}

struct Silencer<'a> {
    program: &'a mut Program,
    /// The predicate of each function that has one.
    predicates: HashMap<usize, usize>,
}

impl Silencer<'_> {
    /// Has the block take the `exit` wherever it would panic.
    fn avoid_panics(&mut self, block: &mut Block, exit: &Kind) {
        ir::rewrite(block, &mut |statement, block| {
            let span = statement.span;
            let exit_unless = |ok| Kind::If(ok, Vec::new(), vec![exit.clone().at(span)]).at(span);
            match &statement.kind {
                Kind::Check(ok, _) => block.push(exit_unless(*ok)),
                Kind::Call {
                    function,
                    arguments,
                    ..
                } if self.effects(*function).panics => {
                    let succeeds = self.program.values.bind(Ty::BOOL);
                    let ask = Kind::Call {
                        result: Some(succeeds),
                        function: self.predicate(*function, span),
                        arguments: arguments.clone(),
                    };
                    block.extend([ask.at(span), exit_unless(succeeds), statement]);
                }
                _ => block.push(statement),
            }
        });
    }

    /// A function that tells whether this one returns on the same arguments, rather than panics.
    fn predicate(&mut self, function: usize, span: Span) -> usize {
        if let Some(known) = self.predicates.get(&function) {
            return *known;
        }
        let [yes, no] =
            [true, false].map(|truth| Kind::Return(Some(self.program.values.bool(truth))));
        let mut copy = self.program.functions[function].clone();
        copy.name += "_succeeds";
        copy.result = Some(Ty::BOOL);
        ir::edit(&mut copy.body, &mut |kind| {
            if matches!(kind, Kind::Return(_)) {
                *kind = yes.clone();
            }
        });
        if !copy.body.last().is_some_and(|last| last.kind.is_jump()) {
            copy.body.push(yes.at(span));
        }
        self.avoid_panics(&mut copy.body, &no);
        let predicate = self.add(copy);
        self.predicates.insert(function, predicate);
        predicate
    }

    fn effects(&self, function: usize) -> Effects {
        Effects::of_scope(self.program, &self.program.functions[function].body)
    }

    fn add(&mut self, function: Function) -> usize {
        self.program.functions.push(function);
        self.program.functions.len() - 1
    }
}
