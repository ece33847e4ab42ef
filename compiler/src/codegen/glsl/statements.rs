//! Statements, and the order in which loads are written among them.

use super::text::Text;
use super::types::Selection;
use super::{Deferred, Writer};
use crate::diagnostic::Span;
use crate::ir::{
    Barrier, Collective, Combine, Kind, Place, Root, Space, Statement, Step, Value, Var,
};
use crate::types::Ty;

impl Writer<'_> {
    pub fn statements(&mut self, block: &[Statement]) {
        let mut rest = block;
        while let [statement, after @ ..] = rest {
            rest = after;
            self.body.choices = 0;
            self.span = statement.span;
            match (&statement.kind, after.first().map(|next| &next.kind)) {
                (Kind::Declare(var), Some(Kind::Store(place, value)))
                    if *place == Place::from(*var) =>
                {
                    rest = &after[1..];
                    let start = self.expr(*value);
                    let declaration = self.variable_declaration(*var);
                    self.line(format!("{declaration} = {start};"));
                }
                _ => self.statement(statement),
            }
        }
    }

    fn statement(&mut self, Statement { kind, span }: &Statement) {
        match kind {
            Kind::Let(value) if self.is_needed(*value) && !self.body.named.contains_key(value) => {
                self.body.uses.entry(*value).and_modify(|uses| *uses += 1);
                self.stable(*value);
            }
            Kind::Load(value, place) if self.is_needed(*value) => self.load(*value, place),
            Kind::Let(_) | Kind::Load(..) => {}
            Kind::Declare(var) => {
                let declaration = self.variable_declaration(*var);
                self.line(format!("{declaration};"));
            }
            Kind::Store(place, value) => self.assign(place, *value),
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            } => {
                let call = self.atomic(&format!("atomic{}", capitalised(*op)), place, &[*value]);
                self.effect_with_result(Some(*previous), call, "");
            }
            Kind::CompareExchange {
                place,
                expected,
                value,
                previous,
            } => {
                let call = self.atomic("atomicCompSwap", place, &[*expected, *value]);
                self.effect_with_result(Some(*previous), call, "");
            }
            Kind::Subgroup(result, collective) => {
                let call = self.collective(*collective);
                self.effect_with_result(Some(*result), call, "");
            }
            Kind::Call {
                result,
                function,
                arguments,
            } => {
                let call = self.call(*function, arguments);
                match result.filter(|result| self.is_needed(*result)) {
                    Some(result) if self.functions[function].is_pure => {
                        self.defer(result, call, false)
                    }
                    result => self.effect_with_result(result, call, &self.remark(*function, *span)),
                }
            }
            Kind::Barrier(barrier) => self.barrier(*barrier),
            Kind::If(condition, then, otherwise) => self.branch(*condition, then, otherwise),
            Kind::Loop(_, body) => self.compound("while (true) {", body, "}"),
            Kind::Block(_, body) => self.compound("do {", body, "} while (false);"),
            Kind::For(repeat) => self.counted(repeat, None),
            Kind::Strided(repeat, stride) => self.counted(repeat, Some(*stride)),
            Kind::Break(_) | Kind::Continue(_) | Kind::Return(_) => {
                let jump = self.jump(kind);
                self.line(jump);
            }
            Kind::Reduce(..) | Kind::Check(..) | Kind::Print(..) => {
                unreachable!("`lower` has spelled these out")
            }
            Kind::Require(..) | Kind::Allocate(..) | Kind::Launch(_) | Kind::Fetch(_) => {
                unreachable!("these are the host's")
            }
        }
    }

    fn barrier(&mut self, barrier: Barrier) {
        self.needs.fence |= barrier == Barrier::Fence;
        self.effect(match barrier {
            Barrier::Control => "rs_barrier();",
            Barrier::Shared => "memoryBarrierShared(); barrier();",
            Barrier::Buffers => "groupMemoryBarrier(); barrier();",
            Barrier::Fence => "memoryBarrierBuffer();",
        });
    }

    /// A comment that tells where a panic comes from.
    pub fn remark(&self, callee: usize, span: Span) -> String {
        match self.shader.panic == Some(callee) {
            true => format!(" // line {}", span.line()),
            false => String::new(),
        }
    }

    fn load(&mut self, value: Value, place: &Place) {
        let text = match (place.root, place.indices().next()) {
            (Root::Words(space), Some(address)) => self
                .streamed(value, space, address)
                .unwrap_or_else(|| self.read(space, address, &self.program.values[value].ty)),
            _ => {
                let selection = self.variable(place);
                self.selected(selection, &self.program.values[value].ty)
            }
        };
        self.defer(value, text, place.indices().next().is_none());
    }

    fn assign(&mut self, place: &Place, value: Value) {
        let (target, value) = match (place.root, place.indices().next()) {
            (Root::Words(Space::StoreBuffer(section)), Some(address)) => {
                let drawing = self.drawing.expect("only a drawing has sections");
                let call = self.put(drawing, section, address, value);
                return self.effect(format!("{call};"));
            }
            (Root::Words(space), Some(address)) => self.store(space, address, value),
            _ => match self.variable(place) {
                Selection::Whole(target) => (target, self.expr(value)),
                Selection::Fields(targets) => return self.assign_fields(targets, value),
            },
        };
        self.effect(format!("{target} = {value};"));
    }

    fn assign_fields(&mut self, targets: Vec<Text>, value: Value) {
        let whole = self.stable(value);
        let fields = self.fields(whole, &self.program.values[value].ty);
        for (target, field) in targets.into_iter().zip(fields) {
            self.effect(format!("{target} = {field};"));
        }
    }

    fn collective(&mut self, collective: Collective) -> Text {
        let (prefix, op, value) = match collective {
            Collective::Elect => return Text::atom("subgroupElect()"),
            Collective::Reduce(op, value) => ("subgroup", op, value),
            Collective::ExclusiveScan(op, value) => ("subgroupExclusive", op, value),
        };
        Text::call(&format!("{prefix}{}", capitalised(op)), [self.expr(value)])
    }

    /// Writes a line after which a deferred load could give another value, so those still needed are made first.
    pub fn effect(&mut self, line: impl AsRef<str>) {
        self.flush_deferred();
        self.line(line);
    }

    fn effect_with_result(&mut self, result: Option<Value>, call: Text, remark: &str) {
        self.flush_deferred();
        let named = result
            .filter(|result| self.is_needed(*result))
            .map(|result| self.declaration(result, "t") + " = ");
        self.line(format!("{}{call};{remark}", named.unwrap_or_default()));
    }

    pub fn flush_deferred(&mut self) {
        for Deferred { value, text, .. } in std::mem::take(&mut self.body.deferred) {
            if self.is_needed(value) && !self.body.named.contains_key(&value) {
                self.define(value, text);
            }
        }
    }

    fn defer(&mut self, value: Value, text: Text, is_cheap: bool) {
        // A variable that is read under its own name needs no copy.
        let wants_name = self
            .program
            .values
            .name(value)
            .is_some_and(|name| !text.is(name));
        let is_full = self.has_most_choices() || text.is_deepest();
        if wants_name || !(is_cheap || self.body.uses[&value] == 1) || is_full {
            self.define(value, text);
            return;
        }
        self.body
            .deferred
            .retain(|earlier| self.body.uses[&earlier.value] > 0);
        self.body.deferred.push(Deferred {
            value,
            text,
            choices: self.body.choices,
        });
    }

    fn is_needed(&self, value: Value) -> bool {
        self.body.uses.get(&value).is_some_and(|uses| *uses > 0)
    }

    /// Brings a variable's name into scope. Returns its type and that name.
    pub fn variable_declaration(&mut self, var: Var) -> String {
        let variable = &self.program.vars[var.0];
        let ty = self.declared_type(&variable.ty);
        let name = self.namer.local(&variable.name);
        self.body.vars.insert(var, name.clone());
        format!("{ty} {name}")
    }

    /// The name of a global variable, which is declared if this is its first use.
    pub fn global(&mut self, var: Var) -> String {
        if let Some(name) = self.globals.get(&var) {
            return name.clone();
        }
        let variable = &self.program.vars[var.0];
        let ty = self.declared_type(&variable.ty);
        let name = self.namer.global(&variable.name);
        let start = if variable.ty == Ty::BOOL {
            " = false"
        } else {
            ""
        };
        self.needs.declarations += &format!("{ty} {name}{start};\n");
        self.globals.insert(var, name.clone());
        name
    }

    fn variable(&mut self, place: &Place) -> Selection {
        let name = Text::atom(match place.root {
            Root::Var(var) if self.program.vars[var.0].is_global => self.global(var),
            Root::Var(var) => self.body.vars[&var].clone(),
            _ => unreachable!("buffers have been lowered to words"),
        });
        let mut ty = self.program.root_type(place.root);
        let mut selection = Selection::Whole(name);
        for step in &place.path {
            selection = match *step {
                Step::Part(index) => self.select(selection, &ty, index),
                Step::Index(index) => {
                    let array = self.selected(selection, &ty);
                    Selection::Whole(self.subscript(array, &ty, index))
                }
            };
            ty = step.within(&ty);
        }
        selection
    }
}

/// As it stands in the names of GLSL's functions.
fn capitalised(op: Combine) -> String {
    let (initial, rest) = op.name().split_at(1);
    initial.to_uppercase() + rest
}
