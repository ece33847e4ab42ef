//! The IR as text: places for messages, and whole programs for those who work on the compiler.

use std::fmt::{self, Write};

use super::{Kind, Op, Place, Plan, Program, Root, Statement, Step, Task, Value};
use crate::types::Ty;

impl Program {
    /// A place much as the author wrote it, less its indices: `grid[..].mass`.
    pub fn describe(&self, place: &Place) -> String {
        self.place_text(place, |_| "..".into())
    }

    fn place_text(&self, place: &Place, index_text: impl Fn(Value) -> String) -> String {
        let mut text = match place.root {
            Root::Var(var) => self.vars[var.0].name.clone(),
            Root::Buffer(buffer) => self.buffers[buffer].name.clone(),
            Root::Words(space) => format!("{space:?}"),
        };
        let mut ty = self.root_type(place.root);
        for step in &place.path {
            text += &match (*step, &ty) {
                (Step::Index(index), _) => format!("[{}]", index_text(index)),
                (Step::Part(index), Ty::Array(..)) => format!("[{index}]"),
                (Step::Part(index), _) => format!(".{}", ty.part_name(index)),
            };
            ty = step.within(&ty);
        }
        text
    }

    /// Deep operands appear by number alone, as shared ones would be written over and over.
    fn value_text(&self, value: Value, depth: u32) -> String {
        let node = &self.values[value];
        match (&node.op, self.values.integer(value)) {
            (_, Some(number)) => number.to_string(),
            (Op::Const(bits), _) => format!(
                "{:?}",
                node.ty.lane().map_or(0.0, |scalar| scalar.float(*bits))
            ),
            _ if node.is_bound() || depth == 0 => {
                format!("{}%{}", self.values.name(value).unwrap_or(""), value.0)
            }
            (op, _) if node.operands.is_empty() => format!("{op:?}"),
            (Op::Math(function), _) => {
                format!(
                    "{}({})",
                    function.name(),
                    self.list_text(&node.operands, depth - 1)
                )
            }
            (op, _) => format!("{op:?}({})", self.list_text(&node.operands, depth - 1)),
        }
    }

    fn list_text(&self, values: &[Value], depth: u32) -> String {
        values
            .iter()
            .map(|value| self.value_text(*value, depth))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn write_block(&self, out: &mut impl Write, block: &[Statement], indent: usize) -> fmt::Result {
        const DEPTH: u32 = 4;
        let value = |value: &Value| self.value_text(*value, DEPTH);
        let place = |place| self.place_text(place, |index| value(&index));
        for Statement { kind, .. } in block {
            let text = match kind {
                Kind::Let(named) => {
                    format!("let {} = {}", self.value_text(*named, 0), value(named))
                }
                Kind::Declare(var) => {
                    format!("var {}: {}", self.vars[var.0].name, self.vars[var.0].ty)
                }
                Kind::Load(loaded, from) => format!("{} = load {}", value(loaded), place(from)),
                Kind::Store(to, stored) => format!("store {} = {}", place(to), value(stored)),
                Kind::Atomic {
                    place: to,
                    op,
                    value: operand,
                    previous,
                } => {
                    let update = format!("{} {}, {}", op.name(), place(to), value(operand));
                    format!("{} = atomic {update}", value(previous))
                }
                Kind::Reduce(total, term) => format!("reduce {}, {}", value(total), value(term)),
                Kind::Call {
                    result,
                    function,
                    arguments,
                } => {
                    let result = self.list_text(result.as_slice(), 0);
                    let name = &self.functions[*function].name;
                    format!(
                        "{result} = call {name}({})",
                        self.list_text(arguments, DEPTH)
                    )
                }
                Kind::Check(ok, _) => format!("check {}", value(ok)),
                Kind::Require(alternatives, _) => format!("require {alternatives:?}"),
                Kind::Print(_, message) => {
                    format!("print {}", self.list_text(&message.arguments, DEPTH))
                }
                Kind::Allocate(buffer, len) => {
                    format!("allocate {}, {}", self.buffers[*buffer].name, value(len))
                }
                Kind::If(condition, ..) => format!("if {}", value(condition)),
                Kind::Loop(label, _) => format!("'{}: loop", label.0),
                Kind::Block(label, _) => format!("'{}: block", label.0),
                Kind::For(repeat) => {
                    let manner = repeat
                        .level()
                        .map_or("for".into(), |level| format!("for {level:?}"));
                    let range = format!("{} < {}", value(&repeat.counter), value(&repeat.count));
                    format!("'{}: {manner} {range}", repeat.label.0)
                }
                Kind::Break(label) => format!("break '{}", label.0),
                Kind::Continue(label) => format!("continue '{}", label.0),
                Kind::Return(result) => {
                    format!("return {}", self.list_text(result.as_slice(), DEPTH))
                }
                Kind::Barrier(barrier) => format!("barrier {barrier:?}"),
                Kind::Strided(repeat, stride) => format!(
                    "'{}: for {} from {} by {} < {}",
                    repeat.label.0,
                    value(&repeat.counter),
                    value(&stride.start),
                    value(&stride.step),
                    value(&repeat.count)
                ),
                Kind::CompareExchange {
                    place: to,
                    expected,
                    value: new,
                    previous,
                } => format!(
                    "{} = compare and exchange {}, {}, {}",
                    value(previous),
                    place(to),
                    value(expected),
                    value(new)
                ),
                Kind::Subgroup(result, collective) => {
                    format!("{} = subgroup {collective:?}", value(result))
                }
                Kind::Launch(task) => format!("launch {task}"),
                Kind::Fetch(values) => format!("fetch {}", self.list_text(values, 0)),
            };
            writeln!(out, "{:indent$}{}", "", text.trim_end())?;
            for (position, inner) in kind
                .blocks()
                .into_iter()
                .enumerate()
                .filter(|(_, inner)| !inner.is_empty())
            {
                if position > 0 {
                    writeln!(out, "{:indent$}else", "")?;
                }
                self.write_block(out, inner, indent + 4)?;
            }
        }
        Ok(())
    }

    /// The whole kernel, or once it is split, its host program and its tasks.
    pub fn listing(&self, plan: Option<&Plan>) -> String {
        let Some(plan) = plan else {
            return self.to_string();
        };
        let mut text = String::new();
        self.write_plan(&mut text, plan)
            .expect("a string takes any text");
        text
    }

    fn write_plan(&self, out: &mut impl Write, plan: &Plan) -> fmt::Result {
        self.write_functions(out)?;
        writeln!(out, "host")?;
        self.write_block(out, &plan.host, 4)?;
        for (number, task) in plan.tasks.iter().enumerate() {
            writeln!(out, "task {number}")?;
            match task {
                Task::Parallel(nest, span) => {
                    self.write_block(out, &[Kind::For(nest.clone()).at(*span)], 4)?
                }
                Task::Serial(block, _) => self.write_block(out, block, 4)?,
            }
        }
        Ok(())
    }

    fn write_functions(&self, f: &mut impl Write) -> fmt::Result {
        for function in &self.functions {
            writeln!(
                f,
                "fn {}({})",
                function.name,
                self.list_text(&function.params, 0)
            )?;
            self.write_block(f, &function.body, 4)?;
        }
        Ok(())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write_functions(f)?;
        self.write_block(f, &self.body, 0)
    }
}
