//! Writes a task as the middle of a fragment shader that is valid as both `330 core` and `300 es`.
//!
//! The runtime puts its `common.glsl` and `task.glsl` before it, and its `main.glsl` after it. They say what they expect.

use super::memory::{from_words, uniform};
use super::text::Text;
use super::webgl::Limit;
use super::{Writer, Written};
use crate::ir::{Program, Space, Value};
use crate::lower::fragment::{Drawing, Role, Section};
use crate::lower::{Shader, Word};
use crate::types::{LANES, Ty};

/// The textures that every device has room for. The last holds copies of all the rest, if there are more.
const TEXTURES: usize = 13;

pub fn write(program: &Program, shader: &Shader, drawing: &Drawing) -> Written {
    let mut writer = Writer::new(program, shader, Some(drawing));
    let mut glsl = writer.middle(drawing);
    if writer.webgl.exceeds(Limit::StructDepth) {
        writer = Writer::new(program, shader, Some(drawing));
        writer.inlines_structs = true;
        glsl = writer.middle(drawing);
    }
    Written {
        glsl,
        needs_f64: writer.needs.f64,
        beyond_webgl: writer.webgl.excesses.first().copied(),
        resumable: shader
            .resumable
            .as_ref()
            .and_then(|other| Some(write(program, &other.shader, other.drawing.as_ref()?).into())),
        ..Written::bindings(shader)
    }
}

impl<'a> Writer<'a> {
    fn middle(&mut self, drawing: &Drawing) -> String {
        let body = &self.shader.body;
        // The runtime calls it by this name, so it is taken first.
        let iterate = self.namer.global("iterate");
        let interface = self.textures(drawing);
        let mut code = vec![self.streams(drawing)];
        code.extend(self.functions_of(body));
        code.push(self.entry_point(&iterate, &[drawing.counter, drawing.digits], body));
        for (name, body) in &drawing.entry_points {
            code.extend(self.functions_of(body));
            code.push(self.entry_point(&format!("rs_{name}"), &[], body));
        }
        self.whole_text(interface, code)
    }

    /// Each memory's name stands for two arguments: a texture and its shape.
    fn textures(&mut self, drawing: &Drawing) -> String {
        let mut text = self.uniforms();
        let count = drawing.textures.len();
        if count > 0 {
            text += &format!(
                "uniform usampler2D rs_textures[{}];\nuniform uvec4 rs_shapes[{count}];\n",
                count.min(TEXTURES)
            );
        }
        for (number, &space) in drawing.textures.iter().enumerate() {
            let name = self.namer.for_macro(self.name_of(space));
            text += &format!(
                "#define {name} rs_textures[{}], rs_shapes[{number}]\n",
                number.min(TEXTURES - 1)
            );
            self.blocks.insert(space, name);
        }
        text
    }

    fn name_of(&self, space: Space) -> &'a str {
        if let Space::Buffer(buffer) = space {
            &self.program.buffers[buffer].name
        } else {
            "variable"
        }
    }

    fn streams(
        &mut self,
        Drawing {
            owners, geometry, ..
        }: &Drawing,
    ) -> String {
        if owners.streams.is_empty() {
            return String::new();
        }
        let mut distances = Vec::new();
        let mut fetches = String::new();
        for (number, stream) in owners.streams.iter().enumerate() {
            let from = &self.blocks[&Space::Buffer(stream.buffer)];
            let distance = uniform(geometry + 1 + owners.distance_word(number));
            fetches += &format!(
                "    rs_streams[{number}] = rs_stream({from}, rs_anchor + {distance}, rs_is_aligned);\n"
            );
            distances.push(distance.to_string());
        }
        format!(
            "#define RS_STREAMS\n#define RS_DISTANCE_BITS ({})\nuvec4 rs_streams[{}];\n\
             void rs_prefetch(uint rs_anchor, bool rs_is_aligned) {{\n{fetches}}}\n",
            distances.join(" | "),
            distances.len()
        )
    }

    /// The call that puts a record in its place, or saves a word.
    pub fn put(&mut self, drawing: &Drawing, section: usize, address: Value, value: Value) -> Text {
        let Section {
            role,
            first,
            target,
            ..
        } = &drawing.sections[section];
        let value = self.expr(value);
        if *role != Role::Saved {
            let place = self.expr(address);
            let Some(target) = target else {
                return Text::call("rs_put", [place, value]);
            };
            let [target, width] =
                [format!("{target}"), format!("{}u", role.width())].map(Text::atom);
            return Text::call("rs_own", [target, width, place, value]);
        }
        let start = Text::atom(format!("{}u", 4 * first));
        let word = Text::infix(start, "+", self.expr(address));
        Text::call("rs_save", [word, value])
    }

    /// Reads a value from a texture, or from the store buffer of the last pass.
    pub fn fetch(&mut self, drawing: &Drawing, space: Space, address: Value, ty: &Ty) -> Text {
        if let Space::StoreBuffer(section) = space {
            if drawing.sections[section].role == Role::Totals {
                let start = self.program.values.fixed(address).unwrap_or(0);
                return self.assemble(ty, start, &|word| {
                    Text::atom(format!("rs_partial({}u)", word / 4)).field(LANES[word as usize % 4])
                });
            }
            let address = self.stable(address);
            let start = 4 * drawing.sections[section].first;
            return self.assemble(ty, start, &|word| {
                Text::atom(format!("rs_restore({word}u + {address})"))
            });
        }
        let from = Text::atom(&self.blocks[&space]);
        let words = ty.words();
        let address = if words == 1 {
            self.expr(address)
        } else {
            self.stable(address)
        };
        let after = |word| {
            if word == 0 {
                address.clone()
            } else {
                Text::infix(address.clone(), "+", Text::atom(format!("{word}u")))
            }
        };
        if words == 1 {
            return self.assemble(ty, 0, &|_| {
                Text::call("rs_word", [from.clone(), address.clone()])
            });
        }
        let texels = Vec::from_iter((0..words).step_by(4).map(|word| {
            let name = self.namer.local("texel");
            self.line(format!(
                "uvec4 {name} = rs_words({from}, {}, {}u);",
                after(word),
                (words - word).min(4)
            ));
            name
        }));
        self.assemble(ty, 0, &|word| {
            Text::atom(format!(
                "{}.{}",
                texels[word as usize / 4],
                LANES[word as usize % 4]
            ))
        })
    }

    /// The load that binds `value`, if a stream serves it.
    pub fn streamed(&mut self, value: Value, space: Space, address: Value) -> Option<Text> {
        let stream = *self.drawing?.owners.streamed.get(&value)?;
        let address = self.expr(address);
        let stream = Text::atom(format!("rs_streams[{stream}]"));
        let from = Text::atom(&self.blocks[&space]);
        let word = Text::call("rs_streamed", [stream, from, address]);
        Some(self.assemble(&self.program.values[value].ty, 0, &|_| word.clone()))
    }

    fn assemble(&mut self, ty: &Ty, start: u32, word: &dyn Fn(u32) -> Text) -> Text {
        if let Ty::Scalar(scalar) = ty {
            return from_words(Word::Uint, *scalar, |half| word(start + half));
        }
        let parts = Vec::from_iter(
            (0..ty.arity())
                .map(|part| self.assemble(&ty.part(part), start + ty.offset(part), word)),
        );
        self.construct(ty, parts)
    }
}
