//! Takes the checks off atomic updates of `usize`, and makes them after the loop.
//!
//! ```text
//! for i { old = atomic add counts[k], 1; check old + 1 fits }
//!     =>   for k { added[k] = 0 }
//!          for i { atomic add added[k], 1 }
//!          for k { check counts[k] + added[k] fits; counts[k] += added[k] }
//! ```
//!
//! A product needs this on every back end: its steps may overflow in one order, though a zero comes first in the author's.
//! A sum needs it in fragment shaders, as blending does not tell what an element held.
//!
//! Sound because no iteration reads an element that others update, and [`UsizeTotal`] loses no overflow. It stands back
//! if an iteration may come back to an element that it has updated itself.

use crate::analysis::effects::used_values;
use crate::analysis::own_writes::{self, Write};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::scratch::{allocate, each, element, extent, flattened};
use crate::ir::updates::guards_overflow;
use crate::ir::usize_totals::{UsizeTotal, only_once};
use crate::ir::{self, Block, Combine, Kind, Place, Program, Root, Statement, Step, Value};
use crate::types::Ty;

/// A sum that stays as it is has the fragment back ends refuse the kernel.
pub fn gather_usize_sums(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        let mut after = Vec::new();
        for target in targets(program, &repeat.body, Combine::Add) {
            if target.can_wait(program, &repeat.body) {
                after.push(target.redirect(program, &mut repeat.body, block));
            }
        }
        block.push(Kind::For(repeat).at(span));
        block.extend(after);
    });
}

/// For the body of a parallel loop. Returns the statements that have to follow the loop.
pub fn gather_products(
    program: &mut Program,
    body: &mut Block,
    before: &mut Block,
) -> Result<Block> {
    index_all_arrays(program, body);
    let mut after = Vec::new();
    for target in targets(program, body, Combine::Mul) {
        if !target.can_wait(program, body) {
            let message = "iterations may multiply the same `usize`, and whether that fits 32 bits is known only \
                           after the outermost parallel loop";
            let help = "use `u32`, or declare it before that loop and read it after, or mark the loop #[serial]";
            return Err(Diagnostic::new(target.span, message, help));
        }
        after.push(target.redirect(program, body, before));
    }
    Ok(after)
}

/// Gives `p[0]` the shape of `p[k]`, so that all factors of an element meet in one place.
fn index_all_arrays(program: &mut Program, body: &mut Block) {
    ir::edit(body, &mut |kind| {
        if let Kind::Atomic {
            place,
            op: Combine::Mul,
            value,
            ..
        } = kind
            && program.values[*value].ty == Ty::USIZE
        {
            let mut ty = program.root_type(place.root);
            for step in &mut place.path {
                if let (Step::Part(part), Ty::Array(..)) = (*step, &ty) {
                    *step = Step::Index(program.values.usize(part));
                }
                ty = step.within(&ty);
            }
        }
    });
}

/// All places that differ from `place` only in their indices, as updated by `op`.
struct Target {
    place: Place,
    op: Combine,
    form: UsizeTotal,
    span: Span,
}

fn targets(program: &Program, body: &Block, combine: Combine) -> Vec<Target> {
    let mut targets = Vec::<Target>::new();
    ir::visit(body, &mut |statement| {
        if let Kind::Atomic {
            place, op, value, ..
        } = &statement.kind
            && *op == combine
            && program.values[*value].ty == Ty::USIZE
            && !targets
                .iter()
                .any(|target| target.place.has_shape_of(place))
        {
            let only_term = only_once(body, |kind| updates(kind, place, *op)).map(|_| *value);
            let form = UsizeTotal::of(&program.values, &Ty::USIZE, *op, only_term);
            targets.extend(form.map(|form| Target {
                place: place.clone(),
                op: *op,
                form,
                span: statement.span,
            }));
        }
    });
    targets
}

fn updates(kind: &Kind, like: &Place, combine: Combine) -> bool {
    matches!(kind, Kind::Atomic { place, op, .. } if *op == combine && place.has_shape_of(like))
}

impl Target {
    /// Whether the memory outlives the loop, and no iteration could tell that its updates have not arrived.
    fn can_wait(&self, program: &Program, body: &Block) -> bool {
        let root = self.place.root;
        let update = Write::Atomic(self.op);
        let declares = |kind: &Kind| matches!(kind, Kind::Declare(var) if Root::Var(*var) == root);
        let comes_back = own_writes::accesses(body, |other| other == root)
            .iter()
            .any(|access| access.write != Some(update) && access.after.contains(&update));
        let used = used_values(program, body);
        !ir::any(body, declares)
            && !comes_back
            && !self.old_values(body).iter().any(|old| used.contains(old))
    }

    fn old_values(&self, body: &Block) -> Vec<Value> {
        let mut olds = Vec::new();
        ir::visit(body, &mut |statement| {
            if updates(&statement.kind, &self.place, self.op) {
                olds.extend(statement.kind.bound());
            }
        });
        olds
    }

    /// Sends the updates to scratch. Returns what has to come after the loop.
    fn redirect(&self, program: &mut Program, body: &mut Block, before: &mut Block) -> Statement {
        let olds = self.old_values(body);
        let extents = self.extents(program);
        let (_, len) = flattened(program, &self.place);
        let parts = Vec::from_iter(self.form.parts().iter().map(|scalar| {
            let root = allocate(
                program,
                "updates",
                Ty::Scalar(*scalar),
                len,
                self.span,
                before,
            );
            (root, *scalar)
        }));
        let note = (self.span, "clears what the updates of `usize`s come to");
        before.push(each(program, len, note, |program, position| {
            Vec::from_iter(parts.iter().map(|&(root, scalar)| {
                let identity = program.values.constant(scalar, self.op.identity(scalar));
                Kind::Store(element(root, position), identity)
            }))
        }));

        ir::rewrite(body, &mut |statement, block| match &statement.kind {
            kind @ Kind::Atomic { place, value, .. } if updates(kind, &self.place, self.op) => {
                let (position, _) = flattened(program, place);
                for &(root, scalar) in &parts {
                    let update = Kind::Atomic {
                        place: element(root, position),
                        op: self.op,
                        value: program.values.cast(*value, scalar),
                        previous: program.values.bind(Ty::Scalar(scalar)),
                    };
                    block.push(update.at(statement.span));
                }
            }
            kind @ Kind::Check(fits, _)
                if guards_overflow(program, kind)
                    && olds.contains(&program.values[*fits].operands[0]) => {}
            _ => block.push(statement),
        });

        let note = (
            self.span,
            "applies the updates of `usize`s, and checks that they fit",
        );
        each(program, len, note, |program, position| {
            let totals = Vec::from_iter(
                parts
                    .iter()
                    .map(|(_, scalar)| program.values.bind(Ty::Scalar(*scalar))),
            );
            let loads = totals.iter().zip(&parts);
            let mut steps = Vec::from_iter(
                loads.map(|(total, (root, _))| Kind::Load(*total, element(*root, position))),
            );
            let place = self.at(program, &extents, position);
            steps.extend(self.form.apply(&mut program.values, &totals, place));
            steps
        })
    }

    /// How far each index can go.
    fn extents(&self, program: &mut Program) -> Vec<Value> {
        let root = self.place.root;
        let mut ty = program.root_type(root);
        let mut extents = Vec::new();
        for step in &self.place.path {
            if let Step::Index(_) = step {
                extents.push(extent(program, root, &ty));
            }
            ty = step.within(&ty);
        }
        extents
    }

    /// The place whose indices are the digits of `position`.
    fn at(&self, program: &mut Program, extents: &[Value], mut position: Value) -> Place {
        let mut place = self.place.clone();
        let indices = place
            .path
            .iter_mut()
            .rev()
            .filter(|step| matches!(step, Step::Index(_)));
        for (step, (axis, extent)) in indices.zip(extents.iter().enumerate().rev()) {
            let [above, digit] = program.div_rem(position, *extent);
            *step = Step::Index(if axis == 0 { position } else { digit });
            position = above;
        }
        place
    }
}
