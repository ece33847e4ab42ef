//! Makes code resumable: it can pause at the head of a loop, and go on from there when it is run again.
//!
//! ```text
//! a = f(i)                  if place == 0 { kept = f(i) }
//! loop { g(a) }        =>   place = 0
//! h(a)                      loop { if fuel == 0 { place = 1; break }; fuel -= price; g(kept) }
//!                           if place == 0 { h(kept) }
//! ```
//!
//! Each function numbers the *points* at which it can pause, and its variable `place` holds that number, or zero while it
//! is running. A call of a function that can pause is a point of its caller. Nothing runs while `place` is set, and only
//! the statements around that point are entered. So one set of tests leads out of the code after a pause, and back in
//! later. What lives across a point moves to a global variable, which suffices as no function calls itself. Those
//! variables are the [`Frame`], which `spill` keeps from one round to the next.
//!
//! Invocations that meet at barriers pause together. After code in which one may have paused alone they vote, and if
//! any has, the others pause at the vote. At the head of a loop that they run in step they vote too.
//!
//! It is sound because each statement still runs once and in its order, each barrier is still reached by a whole group,
//! and no invocation depends on how far another has come in any other way.

mod fuel;
mod parts;
mod points;
pub mod spill;
#[cfg(test)]
mod tests;

use std::slice::from_ref;

use self::parts::{Outliving, Part};
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::builder::only_if;
use crate::ir::{
    self, Barrier, Block, Kind, Label, Op, Program, Root, Statement, Stride, Substitution, Value,
    Var,
};
use crate::types::Ty;

pub use self::fuel::{Round, pay};

/// Where code may pause.
#[derive(Default)]
pub struct Pauses {
    /// The loops at whose heads it may.
    pub tolls: HashMap<Label, Vec<Toll>>,
    /// The function that tells a whole group whether any of its invocations has passed it true. Without one there are no
    /// groups, and each barrier is a pause.
    pub vote: Option<usize>,
}

/// What each lap takes from a global `u32`. The loop pauses once that is zero.
#[derive(Clone, Copy)]
pub struct Toll {
    pub budget: Var,
    pub price: Value,
}

/// The global variables that have to outlast a pause.
pub struct Frame {
    /// The place in the code itself, which is zero once that has ended.
    pub place: Var,
    /// Those in its functions. All places are zero for the first round.
    pub inner_places: Vec<Var>,
    pub kept: Vec<Var>,
}

/// The functions that `body` calls stay as they are. It gets copies of those that have to change.
pub fn make_resumable(program: &mut Program, body: &mut Block, pauses: &Pauses) -> Frame {
    let called = program.functions_of(body);
    let place = program.new_global("place", Ty::U32);
    let mut resumer = Resumer {
        program,
        pauses,
        copies: HashMap::default(),
        places: HashMap::default(),
        meeting: HashSet::default(),
        moved: HashMap::default(),
        frame: Frame {
            place,
            inner_places: Vec::new(),
            kept: Vec::new(),
        },
        place,
        points: 0,
    };
    let first_copy = resumer.program.functions.len();
    for function in called {
        resumer.function(function);
    }
    resumer.redirect_calls(body);
    resumer.body(body, place);

    let Resumer { moved, frame, .. } = resumer;
    for function in &mut program.functions[first_copy..] {
        function.captures.retain(|var| !moved.contains_key(var));
        rename(&mut function.body, &moved);
    }
    rename(body, &moved);
    frame
}

fn rename(body: &mut Block, moved: &HashMap<Var, Var>) {
    ir::edit(body, &mut |kind| {
        if let Some(Root::Var(var)) = kind.place_mut().map(|place| &mut place.root) {
            *var = moved.get(var).copied().unwrap_or(*var);
        }
    });
}

struct Resumer<'a> {
    program: &'a mut Program,
    pauses: &'a Pauses,
    /// By the original's index.
    copies: HashMap<usize, usize>,
    /// The place in each function that can pause.
    places: HashMap<usize, Var>,
    /// The functions in which a group meets at a barrier.
    meeting: HashSet<usize>,
    /// The global that stands for each local variable that lives across a point.
    moved: HashMap<Var, Var>,
    frame: Frame,
    /// The place in the function at hand, and its points so far.
    place: Var,
    points: u32,
}

impl Resumer<'_> {
    fn function(&mut self, original: usize) {
        let mut function = self.program.functions[original].clone();
        let is_redirected = self.redirect_calls(&mut function.body);
        let pauses = self.can_pause(&function.body);
        let meets = self.meets(&function.body);
        let mut index = original;
        // A variable that it captures may yet move.
        if pauses || is_redirected || !function.captures.is_empty() {
            index = self.program.functions.len();
            if pauses {
                let name = format!("place_in_{}", function.name);
                let place = self.program.new_global(&name, Ty::U32);
                self.body(&mut function.body, place);
                self.places.insert(index, place);
                self.frame.inner_places.push(place);
            }
            self.program.functions.push(function);
            self.copies.insert(original, index);
        }
        self.meeting.extend(meets.then_some(index));
    }

    fn redirect_calls(&self, body: &mut Block) -> bool {
        let mut has_changed = false;
        ir::edit(body, &mut |kind| {
            if let Kind::Call { function, .. } = kind
                && let Some(copy) = self.copies.get(function)
            {
                *function = *copy;
                has_changed = true;
            }
        });
        has_changed
    }

    fn can_pause(&self, block: &[Statement]) -> bool {
        ir::any(block, |kind| match kind {
            Kind::Call { function, .. } => self.places.contains_key(function),
            Kind::Barrier(_) => self.pauses.vote.is_none(),
            _ => (kind.label()).is_some_and(|label| self.pauses.tolls.contains_key(&label)),
        })
    }

    fn meets(&self, block: &[Statement]) -> bool {
        self.pauses.vote.is_some()
            && ir::any(block, |kind| match kind {
                Kind::Call { function, .. } => self.meeting.contains(function),
                Kind::Barrier(barrier) => *barrier != Barrier::Fence,
                _ => false,
            })
    }

    fn body(&mut self, body: &mut Block, place: Var) {
        self.place = place;
        self.points = 0;
        let used = (self.program.values).reachable(ir::operands(body), |_| false);
        ir::rewrite(body, &mut |statement, block| match statement.kind {
            Kind::Let(value) if used.binary_search(&value).is_err() => {}
            Kind::For(_) | Kind::Strided(..) if self.can_pause(from_ref(&statement)) => {
                count_in_variable(self.program, statement, block)
            }
            _ => block.push(statement),
        });
        let in_step = self.meets(body);
        self.block(body, in_step);
    }

    /// `in_step` if a whole group runs the block, and has to leave it together.
    fn block(&mut self, block: &mut Block, in_step: bool) {
        if !self.can_pause(block) {
            return;
        }
        let parts = self.divide(std::mem::take(block), in_step);
        // With one way in, there is no need to ask which is meant.
        let has_choice = parts.iter().filter(|(part, _)| !part.is_plain()).count() > 1;
        let mut settled = self.points;
        for (part, outliving) in parts {
            let span = part.span();
            let first = self.points + 1;
            let (mut code, points) = match part {
                Part::Plain(code) => (code, None),
                Part::Pausing(statement, is_joint) => {
                    let code = self.enter(statement, is_joint);
                    if is_joint {
                        settled = self.points;
                    }
                    (code, Some(first..=self.points))
                }
                Part::Vote(_) => {
                    let code = self.vote(span);
                    let since = std::mem::replace(&mut settled, self.points);
                    (code, Some(since + 1..=self.points))
                }
            };
            let reloads = self.keep(&mut code, &outliving, span);
            if points.is_none() || has_choice {
                let is_due = self.runs_or_is_at(points, span, block);
                block.push(only_if(is_due, code, span));
            } else {
                block.extend(code);
            }
            block.extend(reloads);
        }
    }

    /// Moves what outlives the code to the frame. Returns the statements that define those values again.
    fn keep(&mut self, code: &mut Block, outliving: &Outliving, span: Span) -> Block {
        code.retain(|statement| match statement.kind {
            Kind::Declare(var) if outliving.vars.contains(&var) => {
                let ir::Variable { name, ty, .. } = self.program.vars[var.0].clone();
                let global = self.new_kept(&name, ty);
                self.moved.insert(var, global);
                false
            }
            _ => true,
        });
        let mut renamed = Substitution::default();
        let mut stores = Vec::new();
        let mut reloads = Vec::new();
        for result in code.iter_mut().filter_map(|own| own.kind.result_mut()) {
            if outliving.results.contains(result) {
                let values = &mut self.program.values;
                let ty = values[*result].ty.clone();
                let name = values.name(*result).unwrap_or("kept").to_owned();
                let fresh = values.bind(ty.clone());
                let global = self.new_kept(&name, ty);
                stores.push(Kind::Store(global.into(), fresh).at(span));
                reloads.push(Kind::Load(*result, global.into()).at(span));
                renamed.insert(std::mem::replace(result, fresh), fresh);
            }
        }
        if !renamed.is_empty() {
            self.program.values.substitute_in(code, &mut renamed);
        }
        code.extend(stores);
        // Expressions cannot fail, so they need no test. Named once here, a chain of them is not written out in each part.
        let named = outliving.named.iter();
        reloads.extend(named.map(|value| Kind::Let(*value).at(span)));
        reloads
    }

    fn new_kept(&mut self, name: &str, ty: Ty) -> Var {
        let global = self.program.new_global(name, ty);
        self.frame.kept.push(global);
        global
    }
}

/// Makes a `loop` of a `for`, so that its counter can be kept.
fn count_in_variable(
    program: &mut Program,
    Statement { kind, span }: Statement,
    block: &mut Block,
) {
    let [start, step] = [0, 1].map(|number| program.values.usize(number));
    let (repeat, stride) = match kind {
        Kind::For(repeat) => (repeat, Stride { start, step }),
        Kind::Strided(repeat, stride) => (repeat, stride),
        _ => unreachable!("no other statement has a counter"),
    };
    let next = program.declare("next", Ty::USIZE, span, block);
    let is_over = program.apply(Op::Le, repeat.count, repeat.counter);
    let after = program.apply(Op::Add, repeat.counter, stride.step);
    let mut body = vec![
        Kind::Load(repeat.counter, next.clone()).at(span),
        only_if(is_over, vec![Kind::Break(repeat.label).at(span)], span),
        Kind::Store(next.clone(), after).at(span),
    ];
    body.extend(repeat.body);
    block.push(Kind::Store(next, stride.start).at(span));
    block.push(Kind::Loop(repeat.label, body).at(span));
}
