//! Statements. Every jump concerns the innermost loop by now, so each has its like in GLSL.

use super::Writer;
use super::memory::to_words;
use super::operations::combined;
use super::text::Text;
use crate::diagnostic::Span;
use crate::ir::{Barrier, Kind, Message, Place, Root, Space, Statement, Step, Value};
use crate::types::Ty;

impl Writer<'_> {
    pub fn statements(&mut self, block: &[Statement]) {
        let mut rest = block;
        while let [statement, after @ ..] = rest {
            rest = after;
            match (&statement.kind, after.first().map(|next| &next.kind)) {
                (Kind::Declare(var), next) => {
                    let variable = &self.program.vars[var.0];
                    let start = match next {
                        Some(Kind::Store(place, value)) if *place == Place::from(*var) => {
                            rest = &after[1..];
                            format!(" = {}", self.expr(*value))
                        }
                        _ => String::new(),
                    };
                    let (ty, name) = (
                        self.type_name(&variable.ty),
                        self.namer.local(&variable.name),
                    );
                    self.line(format!("{ty} {name}{start};"));
                    self.body.vars.insert(*var, name);
                }
                _ => self.statement(statement),
            }
        }
    }

    fn statement(&mut self, Statement { kind, span }: &Statement) {
        let values = &self.program.values;
        match kind {
            Kind::Let(value) if self.is_needed(*value) && !self.body.named.contains_key(value) => {
                self.body.uses.entry(*value).and_modify(|uses| *uses += 1);
                self.stable(*value);
            }
            Kind::Load(value, place) if self.is_needed(*value) => {
                let text = match (place.root, place.indices().next()) {
                    (Root::Words(space), Some(address)) => self
                        .streamed(*value, space, address)
                        .unwrap_or_else(|| self.read(space, address, &values[*value].ty)),
                    _ => self.variable(place),
                };
                self.result_of(*value, text, place.indices().next().is_none());
            }
            Kind::Store(
                Place {
                    root: Root::Words(section @ Space::StoreBuffer(_)),
                    ..
                },
                record,
            ) => {
                let record = self.expr(*record);
                self.effect(format!("{}({record});", self.blocks[section]));
            }
            Kind::Store(place, value) => {
                let (target, value) = match (place.root, place.indices().next()) {
                    (Root::Words(space), Some(address)) => self.store(space, address, *value),
                    _ => (self.variable(place), self.expr(*value)),
                };
                self.effect(format!("{target} = {value};"));
            }
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            } => {
                let call = match place.root {
                    Root::Var(var) => self.take_turns(var, *op, *value),
                    _ => self.atomic(place, *op, *value),
                };
                let named = self
                    .is_needed(*previous)
                    .then(|| self.declaration(*previous, "previous") + " = ");
                self.effect(format!("{}{call};", named.unwrap_or_default()));
            }
            Kind::Reduce(total, value) => {
                let (name, op) = self.accumulators[total].clone();
                let sum = combined(
                    op,
                    self.scalar_of(*value),
                    Text::atom(&name),
                    self.expr(*value),
                );
                self.line(format!("{name} = {sum};"));
            }
            Kind::Call {
                result,
                function,
                arguments,
            } => self.call(*result, *function, arguments),
            Kind::Check(ok, panic) => self.check(*ok, panic, *span),
            Kind::For(it) if kind.as_threads().is_some() => self.threads(it, *span),
            // `barrier` alone would order shared memory too, but a matmul that fetches ahead is then 14% slower on an H100.
            Kind::Barrier(Barrier::Shared) => {
                self.effect("memoryBarrierShared(); barrier();".into())
            }
            Kind::Barrier(Barrier::Buffers) => {
                self.effect("groupMemoryBarrier(); barrier();".into())
            }
            Kind::Break(_) => self.line("break;"),
            Kind::Continue(_) => self.line("continue;"),
            Kind::Return(None) => self.line("return;"),
            Kind::Return(Some(value)) => {
                let value = self.expr(*value);
                self.line(format!("return {value};"));
            }
            _ => self.compound(kind),
        }
    }

    fn compound(&mut self, kind: &Kind) {
        match kind {
            Kind::If(condition, then, otherwise) if then.is_empty() => {
                let condition = self.negated(*condition);
                self.nested(format!("if ({condition}) {{"), otherwise);
            }
            Kind::If(condition, then, otherwise) => {
                let condition = self.expr(*condition);
                self.nested(format!("if ({condition}) {{"), then);
                if !otherwise.is_empty() {
                    self.nested("} else {".into(), otherwise);
                }
            }
            Kind::Loop(_, body) => self.nested("while (true) {".into(), body),
            Kind::Block(_, body) => self.nested("do {".into(), body),
            Kind::For(it) => {
                let (count, declaration) =
                    (self.stable(it.count), self.declaration(it.counter, "k"));
                let counter = &self.body.named[&it.counter];
                self.nested(
                    format!("for ({declaration} = 0u; {counter} < {count}; {counter}++) {{"),
                    &it.body,
                );
            }
            _ => return,
        }
        self.needs.loops |= !matches!(kind, Kind::If(..));
        self.line(if matches!(kind, Kind::Block(..)) {
            "} while (false);"
        } else {
            "}"
        });
    }

    fn nested(&mut self, opening: String, block: &[Statement]) {
        self.effect(opening);
        self.indented(|writer| writer.statements(block));
    }

    fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        let (known, deferred) = (self.body.naming_order.len(), self.body.deferred.len());
        self.body.indent += 1;
        write(self);
        self.body.indent -= 1;
        self.body.deferred.truncate(deferred);
        for value in self.body.naming_order.split_off(known) {
            self.body.named.remove(&value);
        }
    }

    /// Writes a line after which a deferred load could give another value, so those still needed are made first.
    fn effect(&mut self, line: String) {
        self.flush_deferred();
        self.line(line);
    }

    pub fn flush_deferred(&mut self) {
        for (value, text) in std::mem::take(&mut self.body.deferred) {
            if self.is_needed(value) && !self.body.named.contains_key(&value) {
                self.define(value, text);
            }
        }
    }

    fn result_of(&mut self, value: Value, text: Text, is_cheap: bool) {
        if self.program.values.name(value).is_none() && (is_cheap || self.body.uses[&value] == 1) {
            self.body
                .deferred
                .retain(|(earlier, _)| self.body.uses[earlier] > 0);
            self.body.deferred.push((value, text));
        } else {
            self.define(value, text);
        }
    }

    fn is_needed(&self, value: Value) -> bool {
        self.body.uses.get(&value).is_some_and(|uses| *uses > 0)
    }

    fn variable(&mut self, place: &Place) -> Text {
        let Root::Var(var) = place.root else {
            unreachable!("buffers have been lowered to words")
        };
        let (mut text, mut ty) = (
            Text::atom(&self.body.vars[&var]),
            self.program.root_type(place.root),
        );
        for step in &place.path {
            text = text.followed_by(&match *step {
                Step::Part(index) => self.selector(&ty, index),
                Step::Index(index) => self.subscript(&ty, index),
            });
            ty = step.within(&ty);
        }
        text
    }

    fn call(&mut self, result: Option<Value>, function: usize, arguments: &[Value]) {
        let arguments = Vec::from_iter(arguments.iter().map(|argument| self.expr(*argument)));
        let (call, can_panic) = (
            Text::call(&self.functions[&function].name, arguments),
            self.functions[&function].can_panic,
        );
        match result.filter(|result| self.is_needed(*result)) {
            Some(result) if can_panic => _ = self.define(result, call),
            Some(result) => self.result_of(result, call, false),
            None => self.line(format!("{call};")),
        }
        if can_panic {
            self.line("if (panicked) {");
            self.indented(Self::return_nothing);
            self.line("}");
        }
    }

    fn check(&mut self, ok: Value, message: &Message, span: Span) {
        let failed = self.negated(ok);
        let report = self.panic(message, span);
        if self.body.result.is_none() {
            return self.line(format!(
                "if ({failed}) {{ {report} return; }} // line {}",
                span.line()
            ));
        }
        self.line(format!("if ({failed}) {{ // line {}", span.line()));
        self.indented(|writer| {
            writer.line(report);
            writer.return_nothing();
        });
        self.line("}");
    }

    /// The statement that records a panic.
    pub fn panic(&mut self, message: &Message, span: Span) -> String {
        (self.needs.panic, self.needs.state) = (true, true);
        let site = self.sites.number(&self.program.values, message, None, span);
        let mut words = Vec::new();
        for &argument in &message.arguments {
            let ty = &self.program.values[argument].ty;
            let text = if ty.words() == 1 {
                self.expr(argument)
            } else {
                self.stable(argument)
            };
            self.spread(text, ty, &mut words);
        }
        words.resize(words.len().max(2), Text::atom("0u"));
        let call = format!("panic({site}u, {}, {})", words[0], words[1]);
        let more = match self.drawing {
            Some(drawing) => Self::more_of_panic(drawing, &words[2..]),
            None => words
                .iter()
                .zip(2..)
                .skip(2)
                .map(|(word, at)| format!("state[{at}] = {word}; "))
                .collect(),
        };
        if more.is_empty() {
            call + ";"
        } else {
            format!("if ({call}) {{ {more}}}")
        }
    }

    fn spread(&mut self, value: Text, ty: &Ty, words: &mut Vec<Text>) {
        words.extend(
            ty.as_scalar()
                .into_iter()
                .flat_map(|scalar| to_words(scalar, value.clone())),
        );
        for index in 0..ty.arity() {
            let part = value.clone().followed_by(&self.selector(ty, index));
            self.spread(part, &ty.part(index), words);
        }
    }

    /// Leaves the function with a result that nobody will look at.
    pub fn return_nothing(&mut self) {
        let Some(ty) = self.body.result.clone() else {
            return self.line("return;");
        };
        let (ty, name) = (self.type_name(&ty), self.namer.local("nothing"));
        self.line(format!("{ty} {name};"));
        self.line(format!("return {name};"));
    }
}
