//! Takes the checks off shared updates of `usize`, as blending does not tell what an element held.
//!
//! ```text
//! for i { old = atomic add counts[k], 1; check old + 1 fits }
//!     =>   for k { added[k] = 0 }
//!          for i { atomic add added[k], 1 }
//!          for k { check counts[k] + added[k] fits; counts[k] += added[k] }
//! ```
//!
//! Sound because no iteration reads an element that others update, and [`UsizeTotal`] loses no overflow.

use crate::analysis::effects::used_values;
use crate::diagnostic::Span;
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::scratch::{allocate, each, element, extent};
use crate::ir::updates::guards_overflow;
use crate::ir::usize_totals::{UsizeTotal, only_once};
use crate::ir::{self, Block, Combine, Kind, Op, Place, Program, Step, Value};
use crate::types::Ty;

pub fn gather_usize_updates(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        let mut after = Vec::new();
        for target in targets(program, &repeat.body) {
            let [before, applied] = target.redirect(program, &mut repeat.body);
            block.extend(before);
            after.extend(applied);
        }
        block.push(Kind::For(repeat).at(span));
        block.extend(after);
    });
}

/// All places that differ from `place` only in their indices, as updated by `op`.
struct Target {
    place: Place,
    op: Combine,
    form: UsizeTotal,
    span: Span,
}

fn targets(program: &Program, body: &Block) -> Vec<Target> {
    let mut targets = Vec::<Target>::new();
    ir::visit(body, &mut |statement| {
        if let Kind::Atomic {
            place, op, value, ..
        } = &statement.kind
            && program.values[*value].ty == Ty::USIZE
            && !targets
                .iter()
                .any(|target| updates(&statement.kind, &target.place, target.op))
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
    let is_alike =
        |(a, b): (&Step, &Step)| a == b || matches!((a, b), (Step::Index(_), Step::Index(_)));
    matches!(kind, Kind::Atomic { place, op, .. }
        if *op == combine && place.root == like.root && place.path.iter().zip(&like.path).all(is_alike))
}

impl Target {
    /// Sends the updates to scratch. Returns what has to come before the loop, and after it.
    fn redirect(&self, program: &mut Program, body: &mut Block) -> [Block; 2] {
        let mut olds = Vec::new();
        ir::visit(body, &mut |statement| {
            if updates(&statement.kind, &self.place, self.op) {
                olds.extend(statement.kind.bound());
            }
        });
        let used = used_values(program, body);
        if olds.iter().any(|old| used.contains(old)) {
            // The kernel uses an old value itself, for which it is refused.
            return Default::default();
        }

        let extents = self.extents(program);
        let one = program.values.usize(1);
        let len = extents
            .iter()
            .fold(one, |len, extent| program.apply(Op::Mul, len, *extent));
        let mut before = Vec::new();
        let parts = Vec::from_iter(self.form.parts().iter().map(|scalar| {
            let root = allocate(
                program,
                "updates",
                Ty::Scalar(*scalar),
                len,
                self.span,
                &mut before,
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
                let zero = program.values.usize(0);
                let digits = place.indices().zip(&extents);
                let position = digits.fold(zero, |above, (index, extent)| {
                    program.affine(above, *extent, index)
                });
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
        let after = each(program, len, note, |program, position| {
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
        });
        [before, vec![after]]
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
