//! Prints a lowered task as GLSL that is valid as both `430 core` and `310 es`, and that people can read.
//!
//! It holds no algorithm: each statement of the IR is one of GLSL. What it knows is how to spell them so that every
//! driver computes what Rust does.
//!
//! The runtime puts the `#version` line before it, and defines `FLOAT_ATOMICS`, `SUBGROUPS`, `POOLED` and the names in
//! its `quirks` module where they apply. For a split buffer it replaces the subscripts, whose forms its `accessors`
//! module lists. To dispatch a range of the groups it replaces the group's position, as its `slices` says.
//!
//! [`fragment`] writes the other two dialects, with the same expressions and statements.

mod control;
mod division;
mod expr;
pub mod fragment;
mod functions;
mod interface;
mod literals;
mod math;
mod memory;
mod names;
mod operations;
mod statements;
mod support;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod webgl;

use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::{Program, Space, Value, Var};
use crate::lower::Shader;
use crate::lower::fragment::Drawing;
use crate::types::Ty;

use self::functions::Callable;
use self::names::Namer;
use self::text::Text;
pub use self::webgl::Excess;

pub struct Written {
    pub glsl: String,
    /// The position of each `[` that follows a buffer's name.
    pub subscripts: Vec<u32>,
    /// The buffers in the order of their binding points. The state buffer follows them.
    pub buffers: Vec<usize>,
    pub uses_state: bool,
    pub needs_f64: bool,
    /// Why WebGL may refuse this fragment shader.
    pub beyond_webgl: Option<Excess>,
    /// The text of the shader's resumable form.
    pub resumable: Option<Box<Written>>,
}

struct Writer<'a> {
    program: &'a Program,
    shader: &'a Shader,
    /// For a fragment shader.
    drawing: Option<&'a Drawing>,
    namer: Namer,
    /// The names of what the whole shader shares.
    functions: HashMap<usize, Callable>,
    blocks: HashMap<Space, String>,
    globals: HashMap<Var, String>,
    structs: HashMap<Ty, types::Struct>,
    inlines_structs: bool,
    needs: Needs,
    webgl: webgl::Usage,
    /// The statement and the function being written.
    span: Span,
    body: Body,
}

/// What the code written so far calls for, in the declarations that will stand before it.
#[derive(Default)]
struct Needs {
    /// Those of structs and global variables.
    declarations: String,
    state: bool,
    earlier_panic: bool,
    /// Whether groups pass values to each other through the state buffer.
    fence: bool,
    subgroups: bool,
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
    deferred: Vec<Deferred>,
    vars: HashMap<Var, String>,
    /// What the function returns after a panic, which nobody looks at.
    nothing: Option<String>,
    /// How deeply choices nest in what has been written of the current expression, and at most in the whole function.
    choices: u32,
    most_choices: u32,
    /// The length of the longest chain of calls from the function.
    most_calls: u32,
}

/// A load or a call that is written where it is used, unless something has to come between.
struct Deferred {
    value: Value,
    text: Text,
    choices: u32,
}

impl Written {
    /// All but the text.
    pub fn bindings(shader: &Shader) -> Written {
        let buffers = shader.storage.keys().filter_map(|space| match space {
            Space::Buffer(buffer) => Some(*buffer),
            _ => None,
        });
        Written {
            glsl: String::new(),
            subscripts: Vec::new(),
            buffers: buffers.collect(),
            uses_state: false,
            needs_f64: false,
            beyond_webgl: None,
            resumable: None,
        }
    }
}

pub fn write(program: &Program, shader: &Shader) -> Written {
    let buffers = Written::bindings(shader).buffers;
    let mut writer = Writer::new(program, shader, None);
    writer.name_blocks(&buffers);
    let mut code = writer.functions_of(&shader.body);
    code.push(writer.entry_point("main", &[], &shader.body));

    let uses_state = writer.needs.state || shader.storage.contains_key(&Space::State);
    let interface = writer.interface(&buffers, uses_state);
    let (glsl, subscripts) = memory::without_marks(&writer.whole_text(interface, code));
    Written {
        glsl,
        subscripts,
        buffers,
        uses_state,
        needs_f64: writer.needs.f64,
        beyond_webgl: None,
        resumable: (shader.resumable.as_ref()).map(|other| write(program, &other.shader).into()),
    }
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program, shader: &'a Shader, drawing: Option<&'a Drawing>) -> Self {
        Writer {
            program,
            shader,
            drawing,
            namer: Namer::default(),
            functions: HashMap::default(),
            blocks: HashMap::from_iter([
                (Space::State, "state".into()),
                (Space::Uniforms, "args".into()),
            ]),
            globals: HashMap::default(),
            structs: HashMap::default(),
            inlines_structs: false,
            needs: Needs::default(),
            webgl: webgl::Usage::default(),
            span: shader.span,
            body: Body::default(),
        }
    }

    /// Puts the support functions and the declarations that the code needs between the interface and it.
    fn whole_text(&mut self, interface: String, code: Vec<String>) -> String {
        let mut paragraphs = vec![interface, std::mem::take(&mut self.needs.declarations)];
        paragraphs.extend(code);
        let support = support::used_by(&paragraphs.concat(), self.needs.f64);
        paragraphs.splice(
            1..1,
            support.into_iter().map(|function| format!("{function}\n")),
        );
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs.join("\n")
    }

    fn line(&mut self, line: impl AsRef<str>) {
        let indent = std::iter::repeat_n("    ", self.body.indent);
        self.body.text.extend(indent.chain([line.as_ref(), "\n"]));
    }
}
