//! Writes a lowered task as GLSL that is valid as both `430 core` and `310 es`, and that people can read.
//!
//! The runtime puts the `#version` line before it, and defines `FLOAT_ATOMICS`, `SUBGROUPS`, `LOOP_LIMIT`,
//! `SETTLE_NEGATIONS` and `POOLED` where they apply. For a split buffer it replaces the subscripts, whose forms its
//! `accessors` module lists.
//!
//! [`fragment`] writes the other two dialects, with the same expressions and statements.

mod entry;
mod expr;
pub mod fragment;
mod interface;
mod math;
mod memory;
mod names;
mod operations;
mod scans;
mod statements;
mod support;
mod text;
mod threads;
mod totals;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use crate::hash::HashMap;
use crate::ir::{self, Combine, Kind, Program, Sites, Space, Statement, Value, Var};
use crate::lower::Shader;
use crate::lower::fragment::Drawing;
use crate::types::{Scalar, Ty};

use self::names::Namer;
use self::text::Text;

pub struct Written {
    pub glsl: String,
    /// The position of each `[` that follows a buffer's name.
    pub subscripts: Vec<u32>,
    /// The buffers in the order of their binding points. The state buffer follows them.
    pub buffers: Vec<usize>,
    pub uses_state: bool,
    pub needs_f64: bool,
}

struct Writer<'a> {
    program: &'a Program,
    shader: &'a Shader,
    /// For a fragment shader.
    drawing: Option<&'a Drawing>,
    sites: &'a mut Sites,
    namer: Namer,
    /// The names of what the whole shader shares.
    functions: HashMap<usize, Callable>,
    blocks: HashMap<Space, String>,
    structs: HashMap<Ty, types::Struct>,
    /// The variable and the operation of each reduction, by its total.
    accumulators: BTreeMap<Value, (String, Combine)>,
    needs: Needs,
    /// The function being written.
    body: Body,
}

struct Callable {
    name: String,
    can_panic: bool,
}

/// What the code written so far calls for, in the declarations that will stand before it.
#[derive(Default)]
struct Needs {
    struct_declarations: String,
    /// The bodies of loops over threads that have yet to be placed before their caller.
    thread_functions: Vec<String>,
    atomics: BTreeSet<(Space, Combine, Scalar)>,
    scans: BTreeSet<(Combine, Scalar)>,
    state: bool,
    panic: bool,
    /// A function can panic, so its callers have to look.
    panic_flag: bool,
    loops: bool,
    f64: bool,
}

#[derive(Default)]
struct Body {
    text: String,
    indent: usize,
    /// How often each value is still going to be written.
    uses: HashMap<Value, usize>,
    /// The values that have a name in scope, and the order in which they got it.
    named: HashMap<Value, String>,
    naming_order: Vec<Value>,
    /// Loads and calls that are written where they are used, unless something has to come between.
    deferred: Vec<(Value, Text)>,
    vars: HashMap<Var, String>,
    result: Option<Ty>,
}

impl Written {
    /// All but the text.
    pub fn bindings(shader: &Shader) -> Written {
        let buffers = shader.storage.keys().filter_map(|it| {
            if let Space::Buffer(it) = it {
                Some(*it)
            } else {
                None
            }
        });
        let (glsl, subscripts) = Default::default();
        Written {
            glsl,
            subscripts,
            buffers: buffers.collect(),
            uses_state: false,
            needs_f64: false,
        }
    }
}

pub fn write(program: &Program, shader: &Shader, sites: &mut Sites) -> Written {
    let (mut writer, buffers) = (
        Writer::new(program, shader, None, sites),
        Written::bindings(shader).buffers,
    );
    for &buffer in &buffers {
        let (namer, name) = (&mut writer.namer, &program.buffers[buffer].name);
        let may_be_pooled = buffers.len() >= interface::GUARANTEED_BLOCKS;
        let name = if may_be_pooled {
            namer.for_macro(name)
        } else {
            namer.global(name)
        };
        writer
            .blocks
            .insert(Space::Buffer(buffer), format!("{name}{}", memory::MARK));
    }
    for space in shader.storage.keys() {
        if let Space::Shared(var) = space {
            writer
                .blocks
                .insert(*space, writer.namer.global(&program.vars[*var].name));
        }
    }
    writer.name_accumulators();

    let mut code = Vec::from_iter(
        program
            .functions_of(&shader.body)
            .into_iter()
            .map(|index| writer.helper(index)),
    );
    code.extend(writer.entry_points());
    let uses_state = writer.needs.state || shader.storage.contains_key(&Space::State);
    let mut sections = writer.declarations(&buffers, uses_state);
    sections.extend(code);
    let support = support::used_by(&sections.concat(), writer.needs.f64);
    sections.splice(1..1, support.into_iter().map(|it| format!("{it}\n")));
    sections.retain(|section| !section.is_empty());
    let (glsl, subscripts) = memory::without_marks(&sections.join("\n"));
    Written {
        glsl,
        subscripts,
        buffers,
        uses_state,
        needs_f64: writer.needs.f64,
    }
}

impl<'a> Writer<'a> {
    fn new(
        program: &'a Program,
        shader: &'a Shader,
        drawing: Option<&'a Drawing>,
        sites: &'a mut Sites,
    ) -> Self {
        Writer {
            program,
            shader,
            drawing,
            sites,
            namer: Namer::default(),
            functions: HashMap::default(),
            blocks: HashMap::from_iter([
                (Space::State, "state".into()),
                (Space::Uniforms, "args".into()),
            ]),
            structs: HashMap::default(),
            accumulators: BTreeMap::new(),
            needs: Needs::default(),
            body: Body::default(),
        }
    }

    fn name_accumulators(&mut self) {
        let mut reductions = self.shader.reductions.clone();
        ir::visit(&self.shader.body, &mut |statement| {
            reductions.extend(
                statement
                    .kind
                    .as_threads()
                    .iter()
                    .flat_map(|it| &it.parallel)
                    .flat_map(|it| &it.reductions),
            );
        });
        for ir::Reduction { op, total } in reductions {
            self.accumulators.insert(
                total,
                (
                    self.namer
                        .global(self.program.values.name(total).unwrap_or("total")),
                    op,
                ),
            );
        }
    }

    fn helper(&mut self, index: usize) -> String {
        let function = &self.program.functions[index];
        let name = self.namer.global(&function.name);
        let calls_one_that_can = |kind: &Kind| matches!(kind, Kind::Call { function, .. } if self.functions[function].can_panic);
        let can_panic = ir::any(&function.body, |kind| {
            kind.is_check() || calls_one_that_can(kind)
        });
        self.needs.panic_flag |= can_panic;
        self.begin(&function.body, &[]);
        self.body.result = function.result.clone();
        let text = self.function(&name, &function.params, &function.body);
        self.functions.insert(index, Callable { name, can_panic });
        text
    }

    /// Starts a function that will write this block and these values.
    fn begin(&mut self, block: &[Statement], values: &[Value]) {
        self.namer.leave_function();
        self.body = self.body_for(block, values);
    }

    fn body_for(&mut self, block: &[Statement], values: &[Value]) -> Body {
        let (mut body, mut roots) = (
            Body {
                indent: 1,
                ..Body::default()
            },
            values.to_vec(),
        );
        ir::visit(block, &mut |statement| {
            roots.extend(statement.kind.operands())
        });
        let reachable = self
            .program
            .values
            .reachable(roots.iter().copied(), |_| false);
        for value in reachable
            .into_iter()
            .flat_map(|it| &self.program.values[it].operands)
            .chain(&roots)
        {
            *body.uses.entry(*value).or_default() += 1;
            self.needs.f64 |= self.program.values[*value].ty == Ty::Scalar(Scalar::F64);
        }
        body.named.extend(
            self.accumulators
                .iter()
                .map(|(total, (name, _))| (*total, name.clone())),
        );
        body.named.insert(self.shader.lane, threads::LANE.into());
        body
    }

    fn function(&mut self, name: &str, params: &[Value], block: &[Statement]) -> String {
        let params = Vec::from_iter(params.iter().map(|param| self.declaration(*param, "i")));
        self.statements(block);
        let result = self.body.result.clone();
        if result.is_some()
            && !matches!(
                block.last(),
                Some(Statement {
                    kind: Kind::Return(_),
                    ..
                })
            )
        {
            self.return_nothing();
        }
        let result = result.map_or("void".into(), |ty| self.type_name(&ty));
        let mut functions = std::mem::take(&mut self.needs.thread_functions);
        functions.push(format!(
            "{result} {name}({}) {{\n{}}}\n",
            params.join(", "),
            std::mem::take(&mut self.body.text)
        ));
        functions.join("\n")
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.body
            .text
            .extend(std::iter::repeat_n("    ", self.body.indent).chain([line.as_ref(), "\n"]));
    }
}
