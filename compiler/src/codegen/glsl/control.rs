//! Branches, loops and jumps. Every jump concerns the innermost loop by now, so each has its like in GLSL.

use super::Writer;
use super::text::Text;
use crate::ir::{Feature, For, Kind, Op, Statement, Stride, Value};

impl Writer<'_> {
    pub fn branch(&mut self, condition: Value, then: &[Statement], otherwise: &[Statement]) {
        if let Op::Has(feature) = self.program.values[condition].op {
            return self.if_defined(feature, then, otherwise);
        }
        let (condition, then, otherwise) = match then {
            [] => (self.negated(condition), otherwise, then),
            _ => (self.expr(condition), then, otherwise),
        };
        if otherwise.is_empty()
            && let Some(brief) = self.brief(then)
        {
            return self.line(format!("if ({condition}) {brief}"));
        }
        self.effect(format!("if ({condition}) {{"));
        self.indented(then);
        if !otherwise.is_empty() {
            self.line("} else {");
            self.indented(otherwise);
        }
        self.line("}");
    }

    /// The text of a block that goes on the line of its `if`: a call, a bare jump, or both.
    fn brief(&mut self, block: &[Statement]) -> Option<String> {
        let (jump, before) = match block.split_last()? {
            (
                Statement {
                    kind: jump @ (Kind::Break(_) | Kind::Continue(_) | Kind::Return(None)),
                    ..
                },
                before,
            ) => (Some(jump), before),
            _ => (None, block),
        };
        let [
            Statement {
                kind:
                    Kind::Call {
                        result: None,
                        function,
                        arguments,
                    },
                span,
            },
        ] = before
        else {
            return jump
                .filter(|_| before.is_empty())
                .map(|jump| self.jump(jump));
        };
        let call = self.call(*function, arguments);
        let remark = self.remark(*function, *span);
        Some(match jump {
            // No deferred load is used after the jump, so the call cannot spoil one.
            Some(jump) => format!("{{ {call}; {} }}{remark}", self.jump(jump)),
            None => {
                self.flush_deferred();
                format!("{call};{remark}")
            }
        })
    }

    fn if_defined(&mut self, feature: Feature, then: &[Statement], otherwise: &[Statement]) {
        self.flush_deferred();
        self.needs.subgroups |= feature == Feature::Subgroups;
        self.body.text += match feature {
            Feature::Subgroups => "#ifdef SUBGROUPS\n",
            Feature::FloatAtomics => "#ifdef FLOAT_ATOMICS\n",
            Feature::LoopLimit => "#ifdef LOOP_LIMIT\n",
        };
        self.scope(then);
        if !otherwise.is_empty() {
            self.body.text += "#else\n";
            self.scope(otherwise);
        }
        self.body.text += "#endif\n";
    }

    pub fn counted(&mut self, repeat: &For, stride: Option<Stride>) {
        let start = stride.map_or(Text::atom("0u"), |stride| self.expr(stride.start));
        let end = self.stable(repeat.count);
        let step = stride.filter(|stride| self.program.values.fixed(stride.step) != Some(1));
        let advance = step.map_or("++".into(), |stride| {
            format!(" += {}", self.stable(stride.step))
        });
        let declaration = self.declaration(repeat.counter, "k");
        let counter = &self.body.named[&repeat.counter];
        let head =
            format!("for ({declaration} = {start}; {counter} < {end}; {counter}{advance}) {{");
        self.compound(&head, &repeat.body, "}");
    }

    pub fn compound(&mut self, opening: &str, body: &[Statement], closing: &str) {
        self.effect(opening);
        self.indented(body);
        self.line(closing);
    }

    pub fn jump(&mut self, jump: &Kind) -> String {
        match jump {
            Kind::Break(_) => "break;".into(),
            Kind::Continue(_) => "continue;".into(),
            Kind::Return(Some(value)) => format!("return {};", self.expr(*value)),
            _ => self.bare_return(),
        }
    }

    fn indented(&mut self, block: &[Statement]) {
        self.body.indent += 1;
        self.scope(block);
        self.body.indent -= 1;
    }

    /// Writes a block, and forgets the names that it has given. Nothing is deferred when it starts.
    fn scope(&mut self, block: &[Statement]) {
        let known = self.body.naming_order.len();
        self.statements(block);
        self.body.deferred.clear();
        for value in self.body.naming_order.split_off(known) {
            self.body.named.remove(&value);
        }
    }
}
