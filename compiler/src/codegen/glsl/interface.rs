//! What stands before the author's functions: the declarations of storage blocks and uniforms, and `panic`.

use super::Writer;
use super::memory::uniform;
use crate::ir::Space;
use crate::lower::{KERNEL_ID_WORD, Storage, Word};

/// The storage blocks that every device has.
pub const GUARANTEED_BLOCKS: usize = 4;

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

const UNROLL: &str = "#pragma optionNV(unroll all)\n";

const POOLS: &str = "\
// With too few blocks, the buffers are copied into one, and their starts say where each lies.
#ifdef POOLED
layout(std430, binding = 0) restrict buffer Uints { uint uint_pool[]; };
layout(std430, binding = 1) restrict buffer Ints { int int_pool[]; };
layout(std430, binding = 2) restrict buffer Floats { float float_pool[]; };
layout(std430, binding = 3) restrict buffer State { uint state[]; };
";

impl Writer<'_> {
    /// The first section has to open the shader.
    pub fn declarations(&mut self, buffers: &[usize], uses_state: bool) -> Vec<String> {
        let has_float_words = self
            .shader
            .storage
            .values()
            .any(|storage| storage.word == Word::AtomicFloat);
        let words: u32 = self
            .shader
            .uniforms
            .iter()
            .map(|value| self.program.values[*value].ty.words())
            .sum();
        let mut interface = format!(
            "{}layout(local_size_x = {}) in;\nuniform uvec4 args[{}];\n{}",
            String::from(
                if self.accumulators.is_empty() && self.needs.scans.is_empty() {
                    ""
                } else {
                    SUBGROUPS
                }
            ) + if self.shader.unrolls { UNROLL } else { "" }
                + if has_float_words { FLOAT_WORDS } else { "" },
            self.group_size(),
            words.div_ceil(4),
            self.blocks(buffers, uses_state),
        );
        for space in self.shader.storage.keys() {
            if let Space::Shared(var) = space {
                let words = self.program.vars[*var].ty.words();
                interface += &format!(
                    "shared {} {}[{words}];\n",
                    self.word_name(*space),
                    self.blocks[space]
                );
            }
        }
        let mut sections = vec![
            interface,
            std::mem::take(&mut self.needs.struct_declarations),
        ];
        sections.extend(self.needs.panic.then(|| self.panic_function()));
        sections.extend(
            self.needs
                .atomics
                .iter()
                .map(|&(space, op, scalar)| self.atomic_function(space, op, scalar)),
        );
        sections
    }

    fn blocks(&mut self, buffers: &[usize], uses_state: bool) -> String {
        let (mut separate, mut pooled) = (String::new(), String::from(POOLS));
        if self.shader.storage.values().any(|it| it.coherent) {
            pooled = pooled.replace("restrict", "restrict coherent");
        }
        let spaces = buffers
            .iter()
            .map(|buffer| Space::Buffer(*buffer))
            .chain(uses_state.then_some(Space::State));
        for (binding, space) in spaces.enumerate() {
            let access = match self
                .shader
                .storage
                .get(&space)
                .filter(|_| space != Space::State)
            {
                Some(Storage { written: false, .. }) => "readonly ",
                Some(Storage { read: false, .. }) => "writeonly ",
                _ => "",
            };
            let access = if self
                .shader
                .storage
                .get(&space)
                .is_some_and(|it| it.coherent)
            {
                "coherent "
            } else {
                access
            };
            let ty = self.word_name(space);
            let (block, name) = (
                self.namer.global(&format!("Block{binding}")),
                &self.blocks[&space],
            );
            separate += &format!(
                "layout(std430, binding = {binding}) restrict {access}buffer {block} {{ {ty} {name}[]; }};\n"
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

    fn word_name(&self, space: Space) -> &'static str {
        ["uint", "int", "float", "float_word"][self.word_type(space) as usize]
    }

    fn panic_function(&self) -> String {
        let (flag, raise) = if self.needs.panic_flag {
            ("bool panicked = false;\n\n", "    panicked = true;\n")
        } else {
            ("", "")
        };
        format!(
            "{flag}// The first panic is recorded for the host.
bool panic(uint site, uint a, uint b) {{
{raise}    if (atomicCompSwap(state[0], 0u, site + 1u) != 0u) return false;
    state[1] = {};
    state[2] = a;
    state[3] = b;
    return true;
}}
",
            uniform(KERNEL_ID_WORD)
        )
    }
}
