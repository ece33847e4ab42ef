//! Storage blocks and uniforms: their declarations, and typed access to their words.

use super::Writer;
use super::operations::{combined, from_halves, halves, wrapped};
use super::text::Text;
use super::types::{literal, scalar_name};
use crate::ir::{Combine, Place, Root, Space, Value};
use crate::lower::{KERNEL_ID_WORD, Storage, Word};
use crate::types::{LANES, Scalar, Ty};

const FLOAT_WORDS: &str = "\
// Without atomic float addition, such words are kept as bits, for compare-and-swap.
#ifdef FLOAT_ATOMICS
#extension GL_NV_shader_atomic_float : require
#define float_word float
#define to_float(word) (word)
#define from_float(value) (value)
#else
#define float_word uint
#define to_float(word) uintBitsToFloat(word)
#define from_float(value) floatBitsToUint(value)
#endif
";

/// A word's position: a number, plus an expression unless it is fixed.
struct Address(Option<Text>, u32);

impl Writer<'_> {
    pub fn read(&mut self, space: Space, address: Value, ty: &Ty) -> Text {
        let address = match self.program.values.fixed(address) {
            Some(word) => Address(None, word),
            None if ty.words() > 1 || space == Space::Uniforms => Address(Some(self.stable(address)), 0),
            None => Address(Some(self.expr(address)), 0),
        };
        self.unpack(space, &address, ty)
    }

    fn unpack(&mut self, space: Space, Address(base, offset): &Address, ty: &Ty) -> Text {
        if let Ty::Scalar(scalar) = ty {
            let word = self.word_type(space);
            return from_words(word, *scalar, |index| self.word(space, &Address(base.clone(), offset + index)));
        }
        let part = |index| self.unpack(space, &Address(base.clone(), offset + ty.offset(index)), &ty.part(index));
        let parts = Vec::from_iter((0..ty.arity()).map(part));
        self.construct(ty, parts)
    }

    /// The two sides of an assignment.
    pub fn store(&mut self, space: Space, address: Value, value: Value) -> (Text, Text) {
        let address = Address(Some(self.expr(address)), 0);
        (self.word(space, &address), to_word(self.word_type(space), self.scalar_of(value), self.expr(value)))
    }

    fn word(&mut self, space: Space, Address(base, offset): &Address) -> Text {
        self.needs.state |= space == Space::State;
        let index = match base.clone() {
            None if space == Space::Uniforms => return uniform(*offset),
            None => literal(Scalar::U32, (*offset).into()),
            Some(base) if *offset == 0 => base,
            Some(base) => Text::infix(base, "+", literal(Scalar::U32, (*offset).into())),
        };
        let by_four = |operator| Text::infix(index.clone(), operator, Text::atom("4u"));
        match space {
            Space::Uniforms => Text::atom(format!("args[{}][{}]", by_four("/"), by_four("%"))),
            _ => Text::atom(format!("{}[{index}]", self.blocks[&space])),
        }
    }

    fn word_type(&self, space: Space) -> Word {
        self.shader.storage.get(&space).map_or(Word::Uint, |storage| storage.word)
    }

    pub fn scalar_of(&self, value: Value) -> Scalar {
        self.program.values[value].ty.as_scalar().expect("memory is written and combined by the scalar")
    }

    pub fn atomic(&mut self, place: &Place, op: Combine, value: Value) -> Text {
        let (Root::Words(space), Some(address)) = (place.root, place.indices().next()) else {
            unreachable!("what iterations share has been lowered to words");
        };
        let (scalar, word) = (self.scalar_of(value), self.word_type(space));
        let (address, value) = (self.expr(address), self.expr(value));
        let signs_agree = (scalar == Scalar::I32) == (word == Word::Int) || !matches!(op, Combine::Min | Combine::Max);
        if scalar == Scalar::F32 || scalar.is_narrow() || op == Combine::Mul || !signs_agree {
            self.needs.atomics.insert((space, op, scalar));
            self.needs.loops = true;
            return Text::call(&self.atomic_name(space, op, scalar), [address, value]);
        }
        let (initial, rest) = op.name().split_at(1);
        let target = self.word(space, &Address(Some(address), 0));
        Text::call(&format!("atomic{}{rest}", initial.to_uppercase()), [target, to_word(word, scalar, value)])
    }

    /// The namer leaves every name that starts with `rs_` to the writer.
    fn atomic_name(&self, space: Space, op: Combine, scalar: Scalar) -> String {
        format!("rs_atomic_{}_{}_{}", op.name(), scalar.name(), self.blocks[&space])
    }

    /// An atomic operation that GLSL lacks, by compare-and-swap. It compares bits, so it also ends on NaN.
    fn atomic_function(&self, space: Space, op: Combine, scalar: Scalar) -> String {
        let (name, block, ty) = (self.atomic_name(space, op, scalar), &self.blocks[&space], scalar_name(scalar));
        let word = self.word_type(space);
        let bits = if word == Word::Int { "int" } else { "uint" };
        let (at, old) = match scalar.is_narrow() {
            true => ("rs_at >> 2", Text::infix(Text::atom("rs_old"), ">>", Text::atom("rs_shift"))),
            false => ("rs_at", Text::atom("rs_old")),
        };
        let old = from_word(word, scalar, old);
        let mut new = to_word(word, scalar, combined(op, scalar, old.clone(), Text::atom("rs_value"))).to_string();
        let mut swapping = String::new();
        if scalar.is_narrow() {
            swapping += "    int rs_shift = int(rs_at & 3u) * 8;\n";
            new = format!("bitfieldInsert(rs_old, {new}, rs_shift, {})", scalar.width());
        }
        swapping += &format!(
            "    {bits} rs_old, rs_found = {block}[{at}];
    do {{
        rs_old = rs_found;
        rs_found = atomicCompSwap({block}[{at}], rs_old, {new});
    }} while (rs_found != rs_old);
    return {old};
"
        );
        let body = match word {
            Word::AtomicFloat => format!(
                "#ifdef FLOAT_ATOMICS\n    return atomicAdd({block}[rs_at], rs_value);\n#else\n{swapping}#endif\n"
            ),
            _ => swapping,
        };
        format!("{ty} {name}(uint rs_at, {ty} rs_value) {{\n{body}}}\n")
    }

    /// Everything that stands before the author's functions. The first section has to open the shader.
    pub fn declarations(&mut self, buffers: &[usize], uses_state: bool) -> Vec<String> {
        let has_float_words = self.shader.storage.values().any(|storage| storage.word == Word::AtomicFloat);
        let words: u32 = self.shader.uniforms.iter().map(|value| self.program.values[*value].ty.words()).sum();
        let mut interface = format!(
            "{}layout(local_size_x = {}) in;\nuniform uvec4 args[{}];\n",
            if has_float_words { FLOAT_WORDS } else { "" },
            self.group_size(),
            words.div_ceil(4),
        );
        let spaces = buffers.iter().map(|buffer| Space::Buffer(*buffer)).chain(uses_state.then_some(Space::State));
        for (binding, space) in spaces.enumerate() {
            let access = match self.shader.storage.get(&space).filter(|_| space != Space::State) {
                Some(Storage { written: false, .. }) => "readonly ",
                Some(Storage { read: false, .. }) => "writeonly ",
                _ => "",
            };
            let ty = ["uint", "int", "float", "float_word"][self.word_type(space) as usize];
            let (block, name) = (self.namer.global(&format!("Block{binding}")), &self.blocks[&space]);
            interface +=
                &format!("layout(std430, binding = {binding}) restrict {access}buffer {block} {{ {ty} {name}[]; }};\n");
        }
        let mut sections = vec![interface, std::mem::take(&mut self.needs.struct_declarations)];
        sections.extend(self.needs.panic.then(|| self.panic_function()));
        sections.extend(self.needs.atomics.iter().map(|&(space, op, scalar)| self.atomic_function(space, op, scalar)));
        sections
    }

    fn panic_function(&self) -> String {
        let (flag, raise) =
            if self.needs.panic_flag { ("bool panicked = false;\n\n", "    panicked = true;\n") } else { ("", "") };
        format!(
            "{flag}// The first panic is recorded for the host.
void panic(uint site, uint a, uint b) {{
{raise}    if (atomicCompSwap(state[0], 0u, site + 1u) == 0u) {{
        state[1] = {};
        state[2] = a;
        state[3] = b;
    }}
}}
",
            uniform(KERNEL_ID_WORD)
        )
    }
}

pub fn uniform(word: u32) -> Text {
    Text::atom(format!("args[{}].{}", word / 4, LANES[word as usize % 4]))
}

/// A scalar from the one or two words that `bits` gives.
pub fn from_words(word: Word, scalar: Scalar, mut bits: impl FnMut(u32) -> Text) -> Text {
    if scalar.is_wide() { from_halves(scalar, [0, 1].map(bits)) } else { from_word(word, scalar, bits(0)) }
}

/// The `uint`s that a variable is stored as.
pub fn to_words(scalar: Scalar, variable: &str) -> Vec<Text> {
    match scalar.is_wide() {
        true => [".x", ".y"].map(|half| halves(scalar, Text::atom(variable)).followed_by(half)).into(),
        false => vec![to_word(Word::Uint, scalar, Text::atom(variable))],
    }
}

fn from_word(word: Word, scalar: Scalar, bits: Text) -> Text {
    let value = match (word, scalar.promoted()) {
        (Word::AtomicFloat, _) => Text::call("to_float", [bits]),
        (Word::Uint, Scalar::F32) => Text::call("uintBitsToFloat", [bits]),
        (Word::Uint, Scalar::I32 | Scalar::Bool) => Text::call(scalar_name(scalar), [bits]),
        _ => bits,
    };
    wrapped(scalar, value)
}

fn to_word(word: Word, scalar: Scalar, value: Text) -> Text {
    match (word, scalar.promoted()) {
        (Word::AtomicFloat, _) => Text::call("from_float", [value]),
        (Word::Uint, Scalar::F32) => Text::call("floatBitsToUint", [value]),
        (Word::Uint, Scalar::I32 | Scalar::Bool) => Text::call("uint", [value]),
        _ => value,
    }
}
