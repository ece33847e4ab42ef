//! Translates loads, stores and atomics, and decides for each who else could reach its place.

use super::Translator;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::interpreter::code::{
    self, Access, Input, Instruction, Manner, Region, Sharing, Storage, Subscript, Update,
};
use crate::ir::interpreter::expressions::{start, width};
use crate::ir::updates::guards_overflow;
use crate::ir::{
    self, Combine, Form, Kind, Level, Place, Point, Root, Space, Statement, Step, Value, Var,
};
use crate::types::Ty;

impl<'a> Translator<'a> {
    pub(super) fn find_old_values(&mut self, blocks: impl IntoIterator<Item = &'a [Statement]>) {
        let mut statements = Vec::new();
        blocks
            .into_iter()
            .for_each(|block| ir::visit(block, &mut |statement| statements.push(&statement.kind)));
        let olds = statements
            .iter()
            .filter(|kind| matches!(kind, Kind::Atomic { .. }))
            .flat_map(|kind| kind.bound());
        let mut olds = HashSet::from_iter(olds);
        if !olds.is_empty() {
            statements.retain(|kind| !guards_overflow(self.program, kind));
            let used = self
                .program
                .values
                .reachable(statements.into_iter().flat_map(Kind::operands), |_| false);
            olds.retain(|old| used.binary_search(old).is_ok());
        }
        self.used_old_values = olds;
    }

    pub(super) fn load(&mut self, value: Value, place: &Place, span: Span) {
        let result = self.expressions.defined(value);
        let load = |translator: &mut Self| {
            let access = translator.access(place, false, span);
            translator.emit(Instruction::Load(result, access));
        };
        let Some(Point {
            is_inside,
            beyond: Some((function, trip)),
            ..
        }) = Point::at(&self.program.values, place)
        else {
            return load(self);
        };
        let condition = self.expressions.scalar(is_inside);
        let inside = self.scoped(load);
        let outside = self.scoped(|translator| {
            let mut ty = translator.program.root_type(place.root).part(0);
            let first = translator.call(function, &[trip]);
            let mut found = (first..first + width(&ty)).collect();
            for &step in &place.path[1..] {
                let part = step.within(&ty);
                found = match step {
                    Step::Part(index) => {
                        code::Registers::as_ref(&found)[start(&ty, index)..][..width(&part)].into()
                    }
                    Step::Index(index) => {
                        let index = translator.expressions.scalar(index);
                        translator.expressions.index(found, width(&part), index)
                    }
                };
                ty = part;
            }
            translator.emit(Instruction::Copy(result, found));
        });
        self.emit(Instruction::If(condition, [outside, inside], span));
    }

    pub(super) fn atomic(
        &mut self,
        place: &Place,
        op: Combine,
        value: Value,
        previous: Value,
        span: Span,
    ) -> Instruction {
        let old = self.expressions.defined(previous);
        if place.root == Root::Words(Space::State) {
            // A group asks whether an invocation has panicked. A run ends at the first panic, so none has.
            return Instruction::Input(old, Input::Constant(0));
        }
        let is_unordered = self
            .nest
            .last()
            .is_some_and(|enclosing| enclosing.manner != Manner::Scan);
        let shows_order =
            is_unordered && (self.used_old_values.contains(&previous) || !op.commutes());
        if shows_order {
            self.code.order_shows_in.push(self.nest[0].counter);
        }
        let scalar = self.program.values[value].ty.scalars()[0];
        let update = Update {
            op,
            scalar,
            value: self.expressions.scalar(value),
            old,
            shows_order,
        };
        Instruction::Atomic(self.access(place, is_unordered, span), update)
    }

    pub(super) fn access(&mut self, place: &Place, writes: bool, span: Span) -> Access {
        let root = whole_root(place);
        let region = match root {
            Root::Var(var) => self.region(var),
            Root::Buffer(buffer) => buffer,
            Root::Words(space) => unreachable!("{space:?} exists only in lowered shaders"),
        };
        let mut access = Access {
            region,
            start: 0,
            indices: Vec::new(),
            width: 0,
            is_word: root != place.root,
            sharing: self.sharing(root),
            span,
        };
        if let (Root::Var(var), [group, _]) = (root, &self.nest[..])
            && writes
            && group.declared.contains(&var)
            && access.sharing == Sharing::Private
        {
            self.code.regions[region].storage = Storage::PerInvocation;
        }
        let mut ty = self.program.root_type(place.root);
        for &step in &place.path {
            let part = step.within(&ty);
            match step {
                Step::Part(index) => access.start += start(&ty, index),
                Step::Index(index) => access.indices.push(Subscript {
                    index: self.expressions.scalar(index),
                    stride: width(&part),
                    extent: (!matches!(ty, Ty::Slice(_))).then(|| ty.arity() as usize),
                }),
            }
            ty = part;
        }
        access.width = width(&ty);
        // The way beyond a field's walls loads whole elements, and drops the parts that other iterations store.
        let is_field =
            matches!(root, Root::Buffer(buffer) if self.program.buffers[buffer].is_field);
        if is_field && !writes && access.width > 1 && self.kernel.form >= Form::Indexed {
            access.sharing = Sharing::Private;
        }
        access
    }

    fn sharing(&self, root: Root) -> Sharing {
        let Some(outermost) = self
            .nest
            .first()
            .filter(|outermost| outermost.written.contains(&root))
        else {
            return Sharing::Private;
        };
        let Root::Var(var) = root else {
            // A directory is written for loads that meet its atomic updates.
            return if self.program.is_directory(root) {
                Sharing::Private
            } else {
                Sharing::Launch
            };
        };
        let has_storage_class = self.kernel.invocation.is_some();
        match self
            .nest
            .iter()
            .rposition(|enclosing| enclosing.declared.contains(&var))
        {
            _ if self.program.vars[var.0].is_shared => Sharing::Group,
            None => Sharing::Launch,
            Some(0) if is_groups(outermost.manner) && !has_storage_class => Sharing::Group,
            Some(_) => Sharing::Private,
        }
    }

    pub(super) fn region(&mut self, var: Var) -> usize {
        *self.regions.entry(var).or_insert_with(|| {
            let variable = &self.program.vars[var.0];
            self.code.regions.push(Region {
                name: variable.name.clone(),
                scalars: Vec::new(),
                width: width(&variable.ty),
                storage: Storage::Variable,
            });
            self.code.regions.len() - 1
        })
    }
}

fn is_groups(manner: Manner) -> bool {
    matches!(
        manner,
        Manner::Parallel {
            level: Level::Groups,
            ..
        }
    )
}

/// The same root, whether a buffer is reached by its elements or by its words.
pub fn whole_root(place: &Place) -> Root {
    match place.root {
        Root::Words(Space::Buffer(buffer)) => Root::Buffer(buffer),
        root => root,
    }
}
