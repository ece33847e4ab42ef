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
//! Sound because no iteration reads an element that others update, and [`UsizeTotal`] loses no overflow. If an iteration
//! may come back to an element that it has updated itself, it first applies what waits for that element, which is its own.

use crate::analysis::effects::used_values;
use crate::analysis::own_writes::{self, Write};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::builder::{in_order, only_if};
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::scratch::{allocate, each, element, extent, flattened};
use crate::ir::updates::guards_overflow;
use crate::ir::usize_totals::{UsizeTotal, only_once};
use crate::ir::{
    self, Block, Combine, For, Kind, Level, Op, Place, Program, Root, Statement, Step, Value,
};
use crate::types::{Scalar, Ty};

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

/// Returns the statements that have to follow the loop.
pub fn gather_products(
    program: &mut Program,
    repeat: &mut For,
    before: &mut Block,
) -> Result<Block> {
    let is_group = repeat.level() == Some(Level::Groups);
    let body = &mut repeat.body;
    index_all_arrays(program, body);
    let mut after = Vec::new();
    for target in targets(program, body, Combine::Mul) {
        // Several threads might apply what waits at once.
        let is_needed_by_threads = is_group && target.revisits(body).contains(&true);
        if is_needed_by_threads || !target.can_wait(program, body) {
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
    /// Whether the memory outlives the loop, and nothing uses the old values.
    fn can_wait(&self, program: &Program, body: &Block) -> bool {
        let root = self.place.root;
        let declares = |kind: &Kind| matches!(kind, Kind::Declare(var) if Root::Var(*var) == root);
        let used = used_values(program, body);
        !ir::any(body, declares) && !self.old_values(body).iter().any(|old| used.contains(old))
    }

    /// For each access to the memory, whether it is of another kind and may follow one of the updates.
    fn revisits(&self, body: &Block) -> Vec<bool> {
        let update = Write::Atomic(self.op);
        let accesses = own_writes::accesses(body, |root| root == self.place.root).into_iter();
        accesses
            .map(|access| access.write != Some(update) && access.after.contains(&update))
            .collect()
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

        let mut revisits = self.revisits(body).into_iter();
        ir::rewrite(body, &mut |statement, block| {
            if let Some(place) = statement.kind.place()
                && place.root == self.place.root
                && revisits.next() == Some(true)
                && place.may_overlap(&self.place)
            {
                block.extend(self.catch_up(program, &parts, place.clone(), statement.span));
            }
            block.push(statement);
        });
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

    /// Applies what waits for the `usize`s within a place.
    fn catch_up(
        &self,
        program: &mut Program,
        parts: &[(Root, Scalar)],
        mut place: Place,
        span: Span,
    ) -> Block {
        while let Some(step) = self.place.path.get(place.path.len()) {
            if let Step::Index(_) = step {
                let count = program.type_of(&place).arity();
                return vec![in_order(program, count, span, |program, index| {
                    self.catch_up(program, parts, place.then(Step::Index(index)), span)
                })];
            }
            place = place.then(*step);
        }
        // One of the two may name by a constant what the other indexes.
        let mut is_meant = Vec::new();
        for (own, updated) in place.path.iter_mut().zip(&self.place.path) {
            match (*own, *updated) {
                (Step::Part(part), Step::Index(_)) => {
                    *own = Step::Index(program.values.usize(part))
                }
                (Step::Index(index), Step::Part(part)) => {
                    is_meant.push(program.apply(Op::Eq, index, part));
                    *own = *updated;
                }
                _ => {}
            }
        }

        let (position, _) = flattened(program, &place);
        let mut code = Vec::new();
        let mut totals = Vec::new();
        let mut is_idle = Vec::new();
        let mut steps = Vec::new();
        for &(root, scalar) in parts {
            let total = program.load(element(root, position), span, &mut code);
            let identity = program.values.constant(scalar, self.op.identity(scalar));
            totals.push(total);
            is_idle.push(program.values.test(Op::Eq, total, identity));
            steps.push(Kind::Store(element(root, position), identity));
        }
        steps.extend(self.form.apply(&mut program.values, &totals, place));
        // Other iterations may be loading an element that nobody has updated.
        let is_idle = program.values.all(is_idle);
        let waits = program.values.unary(Op::Not, is_idle);
        let steps = steps.into_iter().map(|kind| kind.at(span)).collect();
        code.push(only_if(waits, steps, span));
        if is_meant.is_empty() {
            return code;
        }
        vec![only_if(program.values.all(is_meant), code, span)]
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
