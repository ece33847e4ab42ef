//! What a compute shader opens with: its extensions, uniforms, storage blocks and shared memory.

use super::Writer;
use super::memory::MARK;
use crate::ir::Space;
use crate::lower::{Storage, Word};

/// The storage blocks that every device has.
const GUARANTEED_BLOCKS: usize = 4;

const FLOAT_WORDS: &str = "\
// Without atomic float addition, such words are kept as bits, for compare-and-swap.
#ifdef FLOAT_ATOMICS
#extension GL_NV_shader_atomic_float : require
#define float_word float
#define float_word_pool float_pool
#define to_float(word) (word)
#define from_float(value) (value)
#else
#define float_word uint
#define float_word_pool uint_pool
#define to_float(word) uintBitsToFloat(word)
#define from_float(value) rs_to_bits(value)
#endif
";

const SUBGROUPS: &str =
    "#ifdef SUBGROUPS\n#extension GL_KHR_shader_subgroup_arithmetic : require\n#endif\n";

const COHERENT: &str = "\
// GLSL orders only the accesses to coherent blocks. Some drivers order atomic operations and stores without that.
#ifdef RS_FENCE_MEMORY
#define rs_coherent coherent
#else
#define rs_coherent
#endif
";

const UNROLL: &str = "#pragma optionNV(unroll all)\n";

const EARLIER_PANIC: &str =
    "layout(std140, binding = 0) uniform rs_Record { uint rs_earlier_panic; };\n";

const POOLS: &str = "\
// With too few blocks, the buffers are copied into one, and their starts say where each lies.
#ifdef POOLED
layout(std430, binding = 0) restrict buffer Uints { uint uint_pool[]; };
layout(std430, binding = 1) restrict buffer Ints { int int_pool[]; };
layout(std430, binding = 2) restrict buffer Floats { float float_pool[]; };
layout(std430, binding = 3) restrict buffer State { uint state[]; };
";

/// What a barrier or a fence has to do for a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coherence {
    None,
    /// It keeps stores and atomic operations in their order.
    Ordered,
    /// It also lets loads see what other invocations have stored.
    Visible,
}

impl Coherence {
    fn qualifier(self) -> &'static str {
        match self {
            Coherence::None => "",
            Coherence::Ordered => "rs_coherent ",
            Coherence::Visible => "coherent ",
        }
    }
}

impl Writer<'_> {
    pub fn name_blocks(&mut self, buffers: &[usize]) {
        for &buffer in buffers {
            let wish = &self.program.buffers[buffer].name;
            let name = match buffers.len() >= GUARANTEED_BLOCKS {
                true => self.namer.for_macro(wish),
                false => self.namer.global(wish),
            };
            self.blocks
                .insert(Space::Buffer(buffer), format!("{name}{MARK}"));
        }
        for &space in self.shader.storage.keys() {
            if let Space::Shared(var) = space {
                self.blocks
                    .insert(space, self.namer.global(&self.program.vars[var].name));
            }
        }
    }

    pub fn interface(&mut self, buffers: &[usize], uses_state: bool) -> String {
        let storage = &self.shader.storage;
        let has_float_words = storage
            .values()
            .any(|block| block.word == Word::AtomicFloat);
        let blocks = self.blocks(buffers, uses_state);
        let directives = [
            (self.needs.subgroups, SUBGROUPS),
            (self.shader.unrolls, UNROLL),
            (has_float_words, FLOAT_WORDS),
            (blocks.contains("rs_coherent"), COHERENT),
        ];
        let mut text = String::from_iter(
            directives
                .into_iter()
                .filter_map(|(applies, directive)| applies.then_some(directive)),
        );
        text += &self.group_size();
        text += &self.uniforms();
        if self.needs.earlier_panic {
            text += EARLIER_PANIC;
        }
        text += &blocks;
        for &space in storage.keys() {
            if let Space::Shared(var) = space {
                let words = self.program.vars[var].ty.words();
                text += &format!(
                    "shared {} {}[{words}];\n",
                    self.word_name(space),
                    self.blocks[&space]
                );
            }
        }
        text
    }

    fn group_size(&self) -> String {
        let [plain, padded] = [self.shader.group_size, self.shader.padded_group_size]
            .map(|size| format!("layout(local_size_x = {size}) in;\n"));
        match plain == padded {
            true => plain,
            false => format!("#ifdef LOOP_LIMIT\n{padded}#else\n{plain}#endif\n"),
        }
    }

    pub fn uniforms(&self) -> String {
        let sizes = self
            .shader
            .uniforms
            .iter()
            .map(|value| self.program.values[*value].ty.words());
        format!("uniform uvec4 args[{}];\n", sizes.sum::<u32>().div_ceil(4))
    }

    fn blocks(&mut self, buffers: &[usize], uses_state: bool) -> String {
        let mut separate = String::new();
        let spaces = buffers
            .iter()
            .map(|buffer| Space::Buffer(*buffer))
            .chain(uses_state.then_some(Space::State));
        let of_pools = spaces.clone().map(|space| self.coherence(space)).max();
        let of_pools = of_pools.unwrap_or(Coherence::None).qualifier();
        let mut pooled = POOLS.replace("restrict ", &format!("restrict {of_pools}"));
        for (binding, space) in spaces.enumerate() {
            let coherence = self.coherence(space).qualifier();
            let access = match self.shader.storage.get(&space) {
                _ if space == Space::State => "",
                Some(Storage { written: false, .. }) => "readonly ",
                Some(Storage { read: false, .. }) => "writeonly ",
                _ => "",
            };
            let ty = self.word_name(space);
            let block = self.namer.global(&format!("Block{binding}"));
            let name = &self.blocks[&space];
            separate += &format!(
                "layout(std430, binding = {binding}) restrict {coherence}{access}buffer {block} {{ {ty} {name}[]; }};\n"
            );
            if space != Space::State {
                pooled += &format!("#define {name} {ty}_pool\n");
            }
        }
        match buffers.len() + usize::from(uses_state) > GUARANTEED_BLOCKS {
            true => format!("{pooled}#else\n{separate}#endif\n"),
            false => separate,
        }
    }

    fn coherence(&self, space: Space) -> Coherence {
        match self.shader.storage.get(&space) {
            Some(block) if block.coherent && block.read => Coherence::Visible,
            Some(block) if block.coherent => Coherence::Ordered,
            _ if space == Space::State && self.needs.fence => Coherence::Ordered,
            _ => Coherence::None,
        }
    }

    fn word_name(&self, space: Space) -> &'static str {
        match self.word_type(space) {
            Word::Uint => "uint",
            Word::Int => "int",
            Word::Float => "float",
            Word::AtomicFloat => "float_word",
        }
    }
}
