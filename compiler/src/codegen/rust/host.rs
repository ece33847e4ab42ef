//! The host's share of a kernel as Rust: it computes what depends on arguments alone, drives the outer control
//! flow, and launches the tasks.

use super::values::{rust_type, unpack};
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::{Kind, Message, Op, Place, Poly, Program, Root, Sites, Statement, Step, Value};
use crate::limits;
use crate::lower::{Dispatch, Lowered};

pub struct Host<'a> {
    pub program: &'a Program,
    lowered: &'a Lowered,
    sites: &'a mut Sites,
    pub text: String,
    /// The values that have a variable in scope, and the order in which they got it.
    pub defined: HashSet<Value>,
    pub order: Vec<Value>,
    in_function: bool,
}

/// The function `host`, with the helpers that it calls.
pub fn program(program: &Program, lowered: &Lowered, sites: &mut Sites) -> String {
    let mut host = Host {
        program,
        lowered,
        sites,
        text: String::new(),
        defined: HashSet::default(),
        order: Vec::new(),
        in_function: true,
    };
    for index in program.functions_of(&lowered.host) {
        let function = &program.functions[index];
        let params: String = function
            .params
            .iter()
            .map(|param| {
                format!(
                    "v{}: {}, ",
                    param.number(),
                    rust_type(&program.values[*param].ty)
                )
            })
            .collect();
        let (result, end) = function
            .result
            .as_ref()
            .map_or(("()".into(), "Ok(())"), |ty| {
                (rust_type(ty), "unreachable!()")
            });
        host.text +=
            &format!("fn f{index}(launch: &mut Launch<'_>, {params}) -> Result<{result}, Halt> {{");
        host.block(&function.body);
        host.text += &format!("; {end} }}");
    }
    host.in_function = false;
    host.text += "fn host(launch: &mut Launch<'_>) -> Result<(), Halt> {";
    host.block(&lowered.host);
    host.text + "; Ok(()) }"
}

/// rustc warns of unreachable code even in a macro's, and takes nothing behind an `if` or a `while` for that.
fn jump(expression: &str) -> String {
    format!("if true {{ {expression}; }}")
}

impl Host<'_> {
    fn block(&mut self, block: &[Statement]) {
        let known = self.order.len();
        self.text += "{";
        let (body, ending) = match block {
            [
                body @ ..,
                Statement {
                    kind: Kind::Fetch(fetched),
                    ..
                },
                Statement {
                    kind: Kind::Return(Some(result)),
                    ..
                },
            ] if !self.in_function => (body, Some((fetched, *result))),
            _ => (block, None),
        };
        for statement in body {
            let line = self.statement(statement);
            self.text += &line;
        }
        if let Some((fetched, result)) = ending {
            self.finish_from(fetched, result);
        }
        self.text += "}";
        self.order
            .split_off(known)
            .iter()
            .for_each(|value| _ = self.defined.remove(value));
    }

    /// Writes what the statement needs, and returns its last line.
    fn statement(&mut self, Statement { kind, span }: &Statement) -> String {
        match kind {
            Kind::Let(_) => String::new(),
            Kind::Declare(var) => {
                let ty = &self.program.vars[var.0].ty;
                format!(
                    "let mut m{}: {} = {};",
                    var.0,
                    rust_type(ty),
                    unpack(ty, &|_| "0u32".into(), "0")
                )
            }
            Kind::Load(value, place) => format!("let v{} = {};", value.number(), self.place(place)),
            Kind::Store(place, value) => format!("{} = {};", self.place(place), self.value(*value)),
            Kind::Call {
                result,
                function,
                arguments,
            } => {
                let result = result.map_or("_".into(), |result| format!("v{}", result.number()));
                format!(
                    "let {result} = f{function}(launch, {})?;",
                    self.values(arguments).join(", ")
                )
            }
            Kind::Check(ok, panic) => {
                format!("if !{} {}", self.value(*ok), self.panic(panic, *span))
            }
            Kind::Require(alternatives, panic) => {
                let mut all = |polys: &Vec<Poly>| {
                    Vec::from_iter(polys.iter().map(|poly| self.exact(poly) + " >= 0")).join(" && ")
                };
                format!(
                    "if !({}) {}",
                    Vec::from_iter(alternatives.iter().map(&mut all)).join(" || "),
                    self.panic(panic, *span)
                )
            }
            Kind::Print(stream, message) => {
                let site = self
                    .sites
                    .number(&self.program.values, message, Some(*stream), *span);
                format!(
                    "{{ {} launch.print({site}, &words)?; }}",
                    self.packed(&message.arguments, 1)
                )
            }
            Kind::Allocate(buffer, len) => {
                format!(
                    "launch.allocate({buffer}, {}, {})?;",
                    self.value(*len),
                    self.program.buffers[*buffer].stride()
                )
            }
            Kind::Break(label) => jump(&format!("break 'l{}", label.0)),
            Kind::Continue(label) => jump(&format!("continue 'l{}", label.0)),
            Kind::Return(None) => jump("return Ok(())"),
            Kind::Return(Some(value)) if self.in_function => {
                jump(&format!("return Ok({})", self.value(*value)))
            }
            Kind::Return(Some(value)) => {
                format!("{{ {} launch.finish(&words); }}", self.packed(&[*value], 1))
            }
            Kind::Launch(task) => self.launch(*task),
            Kind::Fetch(values) => self.fetch(values),
            Kind::If(..) | Kind::Loop(..) | Kind::Block(..) | Kind::For(_) => self.compound(kind),
            Kind::Atomic { .. }
            | Kind::Reduce(..)
            | Kind::Barrier(_)
            | Kind::Strided(..)
            | Kind::CompareExchange { .. }
            | Kind::Subgroup(..) => {
                unreachable!("these belong to parallel loops")
            }
        }
    }

    fn compound(&mut self, kind: &Kind) -> String {
        let opening = match kind {
            Kind::If(condition, ..) => format!("if {}", self.value(*condition)),
            Kind::For(repeat) => format!(
                "'l{}: for v{} in 0..{}",
                repeat.label.0,
                repeat.counter.number(),
                self.value(repeat.count)
            ),
            Kind::Loop(label, _) => format!("'l{}: while true", label.0),
            _ => kind
                .label()
                .map(|label| format!("'l{}:", label.0))
                .unwrap_or_default(),
        };
        for (block, opening) in kind.blocks().into_iter().zip([&opening, "else"]) {
            self.text += opening;
            if kind.is_loop() {
                // The loop may be one that a failed check on the device was to rule out, and never end.
                self.text += "{ launch.poll()?;";
                self.block(block);
                self.text += "}";
            } else {
                self.block(block);
            }
        }
        ";".into()
    }

    fn place(&mut self, place: &Place) -> String {
        let Root::Var(var) = place.root else {
            unreachable!("the host has no buffers")
        };
        let mut text = format!("m{}", var.0);
        let mut ty = self.program.root_type(place.root);
        for step in &place.path {
            text += &match *step {
                Step::Part(index) => super::values::selector(&ty, index),
                Step::Index(index) => format!(
                    "[{}.min({}) as usize]",
                    self.value(index),
                    ty.arity().saturating_sub(1)
                ),
            };
            ty = step.within(&ty);
        }
        text
    }

    fn panic(&mut self, message: &Message, span: Span) -> String {
        let site = self.sites.number(&self.program.values, message, None, span);
        format!(
            "{{ {} return Err(launch.panic({site}, &words)); }}",
            self.packed(&message.arguments, 1)
        )
    }

    fn exact(&mut self, poly: &Poly) -> String {
        poly.terms()
            .fold("0i128".into(), |sum, (atoms, coefficient)| {
                let factors: String = self
                    .values(&atoms)
                    .iter()
                    .map(|atom| format!(".saturating_mul({atom} as i128)"))
                    .collect();
                format!("{sum}.saturating_add(({coefficient}i128){factors})")
            })
    }

    fn launch(&mut self, task: usize) -> String {
        let shader = &self.lowered.shaders[task];
        let (method, groups) = match &shader.dispatch {
            Dispatch::Direct(grid) => ("dispatch", format!("[{}]", self.values(grid).join(", "))),
            Dispatch::Indirect(word) => ("dispatch_indirect", word.to_string()),
        };
        let dispatch = format!(
            "{{ {} launch.{method}({task}, {groups}, &words)?; }}",
            self.packed(&shader.uniforms, 4)
        );
        let log = self.lowered.log;
        let room = limits::PRINTED_WORDS;
        if shader.prints {
            format!("launch.start_log({log})?; {dispatch} launch.print_log({log}, {room})?;")
        } else {
            dispatch
        }
    }

    fn fetch(&mut self, fetched: &[Value]) -> String {
        let (start, len, unpacking) = self.unpack_fetched(fetched);
        format!("let mut fetched = [0u32; {len}]; launch.read({start}, &mut fetched)?; {unpacking}")
    }

    /// The last fetch, and the result. Values are pure, so a closure can compute it once the launch is over, if all that
    /// comes from the launch is taken out first.
    fn finish_from(&mut self, fetched: &[Value], result: Value) {
        let values = &self.program.values;
        for value in values.reachable([result], |_| false) {
            if matches!(
                values[value].op,
                Op::Argument(_) | Op::Len(_) | Op::Offset(_) | Op::KernelId
            ) {
                self.value(value);
            }
        }
        let (start, len, unpacking) = self.unpack_fetched(fetched);
        let words = values[result].ty.words();
        self.text +=
            &format!("launch.finish_from::<{len}, {words}>({start}, move |fetched| {{ {unpacking}");
        let packing = self.packed(&[result], 1);
        self.text += &format!("{packing} words }})?;");
    }

    /// The first word of the state buffer to read, how many, and statements that take the values from `fetched`.
    fn unpack_fetched(&self, fetched: &[Value]) -> (u32, u32, String) {
        let values = &self.program.values;
        let slots = &self.lowered.slots;
        let start = fetched.iter().map(|value| slots[value]).min().unwrap_or(0);
        let end = fetched
            .iter()
            .map(|value| slots[value] + values[*value].ty.words())
            .max()
            .unwrap_or(start);
        let unpacking = fetched.iter().map(|value| {
            let offset = (slots[value] - start).to_string();
            format!(
                "let v{} = {};",
                value.number(),
                unpack(
                    &values[*value].ty,
                    &|word| format!("fetched[{word}]"),
                    &offset
                )
            )
        });
        (start, end - start, unpacking.collect())
    }
}
