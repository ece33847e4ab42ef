//! Writes a task as the middle of a fragment shader that is valid as both `330 core` and `300 es`.
//!
//! The runtime puts its `common.glsl` and `task.glsl` before it, and its `main.glsl` after it. They say what they expect.

use super::memory::{from_words, to_words, uniform};
use super::operations::{combined, identity};
use super::text::Text;
use super::types::scalar_name;
use super::{Writer, Written, support};
use crate::ir::{Program, Sites, Space, Value};
use crate::lower::fragment::{Drawing, Role, Section};
use crate::lower::{KERNEL_ID_WORD, Shader, Word};
use crate::types::{LANES, Ty};

/// The textures that every device has room for. The last holds copies of all the rest, if there are more.
const TEXTURES: usize = 13;

pub fn write(program: &Program, shader: &Shader, drawing: &Drawing, sites: &mut Sites) -> Written {
    let mut writer = Writer::new(program, shader, Some(drawing), sites);
    let (interface, sections) = (writer.textures(drawing), writer.sections(drawing));
    writer.name_accumulators();
    let mut code = vec![sections, writer.streams(drawing), writer.totals(drawing)];
    code.extend(
        program
            .functions_of(&shader.body)
            .into_iter()
            .map(|index| writer.helper(index)),
    );
    writer.begin(&shader.body, &[]);
    code.push(writer.function("iterate", &[drawing.counter, drawing.digits], &shader.body));
    if drawing.is_long {
        writer.begin(&[], &[]);
        writer.needs.loops = true;
        writer.detect_loop_limit();
        code.push(format!(
            "void rs_end() {{\n{}}}\n",
            std::mem::take(&mut writer.body.text)
        ));
    }

    let mut parts = vec![
        interface,
        std::mem::take(&mut writer.needs.struct_declarations),
        writer.panic_section(drawing),
    ];
    parts.extend(code);
    let support = support::used_by(&parts.concat(), writer.needs.f64);
    parts.splice(1..1, support.into_iter().map(|it| format!("{it}\n")));
    parts.retain(|section| !section.is_empty());
    let (glsl, needs_f64) = (parts.join("\n"), writer.needs.f64);
    Written {
        glsl,
        needs_f64,
        ..Written::bindings(shader)
    }
}

impl<'a> Writer<'a> {
    /// Each memory's name stands for two arguments: a texture and its shape.
    fn textures(&mut self, drawing: &Drawing) -> String {
        let words: u32 = self
            .shader
            .uniforms
            .iter()
            .map(|value| self.program.values[*value].ty.words())
            .sum();
        let (mut text, count) = (
            format!("uniform uvec4 args[{}];\n", words.div_ceil(4)),
            drawing.textures.len(),
        );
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
        if !drawing.recalled.is_empty() {
            text += &format!(
                "#define RS_RECALLS\nuvec4 rs_stores[{}];\nuint rs_stored;\n",
                drawing.remembered.max(1)
            );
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

    /// The function that appends to each section.
    fn sections(&mut self, drawing: &Drawing) -> String {
        let mut functions = Vec::new();
        for (
            number,
            Section {
                role,
                first,
                target,
                ..
            },
        ) in drawing.sections.iter().enumerate()
        {
            let (wish, width) = match role {
                Role::Totals | Role::Panic => continue,
                Role::Saved => ("save".into(), 32),
                Role::Lines => ("print".into(), 32),
                Role::Words(space) => (format!("store_{}", self.name_of(*space)), 32),
                Role::Update(it) => (
                    format!("{}_{}", it.op.name(), self.name_of(it.space)),
                    it.scalar.width(),
                ),
            };
            let (name, next) = (self.namer.global(&wish), format!("rs_next_{number}"));
            let mut body = match target {
                Some(target) => format!("rs_own({target}, {width}u, {next}++, rs_new);"),
                None => format!("rs_put({next}++, rs_new);"),
            };
            if let Some(memory) = role
                .space()
                .and_then(|it| self.recalled(it))
                .filter(|_| drawing.remembers(role))
            {
                body += &format!(" rs_remember_record({memory}u, {width}u, rs_new);");
            }
            functions.push(format!(
                "uint {next} = {first}u;\nvoid {name}(uvec4 rs_new) {{ {body} }}\n"
            ));
            self.blocks.insert(Space::StoreBuffer(number), name);
        }
        functions.concat()
    }

    /// The number by which the stores to this memory are remembered, if they are.
    fn recalled(&self, space: Space) -> Option<usize> {
        self.drawing?.recalled.iter().position(|it| *it == space)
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
        let (mut distances, mut fetches) = (Vec::new(), String::new());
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

    fn totals(&mut self, drawing: &Drawing) -> String {
        let [mut globals, mut clear, mut fold, mut put] = [const { String::new() }; 4];
        for (record, ((op, scalar, name), slot)) in self
            .accumulator_list()
            .into_iter()
            .zip(&drawing.totals)
            .enumerate()
        {
            let (word, mut words) = (slot.unwrap_or(0), to_words(scalar, Text::atom(&name)));
            let part = from_words(Word::Uint, scalar, |half| {
                Text::atom(format!(
                    "rs_partial(rs_from, {record}u, {word}u).{}",
                    LANES[half as usize]
                ))
            });
            words.insert(
                0,
                Text::atom(format!(
                    "{}u",
                    slot.map_or(0, |word| word << 2 | words.len() as u32)
                )),
            );
            words.resize(4, Text::atom("0u"));
            globals += &format!("{} {name};\n", scalar_name(scalar));
            clear += &format!("    {name} = {};\n", identity(op, scalar));
            fold += &format!(
                "    {name} = {};\n",
                combined(op, scalar, Text::atom(&name), part)
            );
            put += &format!("    rs_put({record}u, {});\n", Text::call("uvec4", words));
        }
        if globals.is_empty() {
            return globals;
        }
        format!(
            "#define RS_TOTALS\n{globals}\nvoid rs_clear_totals() {{\n{clear}}}\n\n\
             void rs_add_totals(uint rs_from) {{\n{fold}}}\n\nvoid rs_put_totals() {{\n{put}}}\n"
        )
    }

    fn panic_section(&self, drawing: &Drawing) -> String {
        let Some(Section { first, .. }) = drawing.section(&Role::Panic) else {
            return String::new();
        };
        format!(
            "bool panicked = false;

bool panic(uint site, uint a, uint b) {{
    if (panicked) return false;
    rs_put({first}u, uvec4(site + 1u, {}, a, b));
    panicked = true;
    return true;
}}
",
            uniform(KERNEL_ID_WORD)
        )
    }

    /// The statements that record the words of a panic's message beyond the second.
    pub fn more_of_panic(drawing: &Drawing, words: &[Text]) -> String {
        let first = drawing
            .section(&Role::Panic)
            .map_or(0, |section| section.first);
        let put = |(words, at): (&[Text], u32)| {
            let padded = words
                .iter()
                .cloned()
                .chain(std::iter::repeat(Text::atom("0u")))
                .take(4);
            format!("rs_put({at}u, {}); ", Text::call("uvec4", padded))
        };
        words.chunks(4).zip(first + 1..).map(put).collect()
    }

    /// Reads a value from a texture, or from what the last round saved.
    pub fn fetch(&mut self, drawing: &Drawing, space: Space, address: Value, ty: &Ty) -> Text {
        if let Space::StoreBuffer(section) = space {
            let (first, start) = (
                drawing.sections[section].first,
                self.program.values.fixed(address).unwrap_or(0),
            );
            let saved = |word: u32| {
                Text::atom(format!(
                    "rs_saved({}u).{}",
                    first + word / 4,
                    LANES[word as usize % 4]
                ))
            };
            return self.assemble(ty, start, &saved);
        }
        let (from, words) = (self.blocks[&space].clone(), ty.words());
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
        if let Some(memory) = self.recalled(space) {
            return self.assemble(ty, 0, &|word| {
                Text::atom(format!("rs_recall({memory}u, {from}, {})", after(word)))
            });
        } else if words == 1 {
            return self.assemble(ty, 0, &|_| {
                Text::atom(format!("rs_word({from}, {address})"))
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
        let word = Text::atom(format!(
            "rs_streamed(rs_streams[{stream}], {}, {address})",
            self.blocks[&space]
        ));
        Some(self.assemble(&self.program.values[value].ty, 0, &|_| word.clone()))
    }

    fn assemble(&mut self, ty: &Ty, start: u32, word: &dyn Fn(u32) -> Text) -> Text {
        if let Ty::Scalar(scalar) = ty {
            return from_words(Word::Uint, *scalar, |half| word(start + half));
        }
        let parts = Vec::from_iter(
            (0..ty.arity()).map(|it| self.assemble(&ty.part(it), start + ty.offset(it), word)),
        );
        self.construct(ty, parts)
    }
}
