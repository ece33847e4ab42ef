//! A task's shader for split buffers: each part gets a block, and each access goes through a function that picks one.
//!
//! GLSL cannot index blocks by a value that differs between invocations, and no `#define` can change `x[i]`. So the
//! compiler lists where the subscripts are, and writes each in one of four ways:
//!
//! | In the shader | For a split buffer |
//! |---|---|
//! | `layout(std430, binding = 0) .. buffer Block0 { float x[]; };`, on a line | A block for each part, and the functions |
//! | `x[i] = v;` | `rs_store_x(i, v);` |
//! | `atomicAdd(x[i], v)`, and so with every atomic function | `rs_atomicAdd_x(i, v)` |
//! | Any other `x[i]` | `rs_load_x(i)` |

use std::collections::BinaryHeap;
use std::iter::once;
use std::ops::Range;

use super::WORD;

/// How the buffer at one binding point is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Cut {
    #[default]
    Whole,
    Into {
        parts: usize,
        part_bytes: usize,
    },
}

impl Cut {
    #[inline]
    pub(super) fn parts(self) -> usize {
        if let Self::Into { parts, .. } = self {
            parts
        } else {
            1
        }
    }
}

/// One `name[..]`, by the positions of its first letter and its brackets.
struct Subscript<'a> {
    name: &'a str,
    start: usize,
    open: usize,
    close: usize,
}

/// What takes the place of a range of the shader.
type Edit = (Range<usize>, String);

/// `subscripts` are the positions of the `[`s. A buffer's first part keeps its binding point, and all the other parts
/// follow one another from `spare_point` on.
pub(super) fn split(glsl: &str, subscripts: &[u32], cuts: &[Cut], spare_point: usize) -> String {
    let subscripts = Vec::from_iter(
        subscripts
            .iter()
            .map(|&open| Subscript::at(glsl, open as usize)),
    );
    let (declarations, accesses): (Vec<_>, Vec<_>) = subscripts
        .iter()
        .partition(|subscript| subscript.close == subscript.open + 1);
    let mut edits = Vec::new();
    for declaration in declarations {
        let block = Block::declared_by(glsl, declaration);
        let Cut::Into { parts, part_bytes } = cuts[block.point] else {
            continue;
        };
        let own = accesses
            .iter()
            .filter(|subscript| subscript.name == block.name);
        let mut operations = Vec::new();
        for operation in own.map(|subscript| subscript.redirect(glsl, &mut edits)) {
            if !operations.contains(&operation) {
                operations.push(operation);
            }
        }
        let second = spare_point
            + cuts[..block.point]
                .iter()
                .map(|cut| cut.parts() - 1)
                .sum::<usize>();
        let blocks = once(block.point)
            .chain(second..)
            .zip(0..parts)
            .map(|(point, part)| block.part(part, point));
        let functions = operations
            .into_iter()
            .map(|operation| block.accessor(operation, parts, part_bytes));
        edits.push((block.line.clone(), blocks.chain(functions).collect()));
    }

    // Every program carries this, and a heap's sort takes a fraction of the code of a slice's.
    let edits = edits
        .into_iter()
        .map(|(range, replacement)| (range.start, range.end, replacement));
    let edits = BinaryHeap::from_iter(edits).into_sorted_vec();
    let mut text = String::new();
    let mut done = 0;
    for (start, end, replacement) in edits {
        text.extend([&glsl[done..start], &replacement]);
        done = end;
    }
    text + &glsl[done..]
}

impl<'a> Subscript<'a> {
    fn at(glsl: &'a str, open: usize) -> Self {
        let name = last_word(&glsl[..open]);
        let mut depth = 0;
        let len = glsl[open..].find(|letter| {
            depth += i32::from(letter == '[') - i32::from(letter == ']');
            depth == 0
        });
        Self {
            name,
            start: open - name.len(),
            open,
            close: open + len.expect("a shader's brackets match"),
        }
    }

    /// Turns the access into a call, and returns its operation.
    fn redirect(&self, glsl: &'a str, edits: &mut Vec<Edit>) -> &'a str {
        let &Self {
            name,
            start,
            open,
            close,
        } = self;
        let callee = glsl[..start]
            .strip_suffix('(')
            .map(last_word)
            .filter(|word| word.starts_with("atomic"));
        // GLSL's own functions are in camel case, which the author's never are.
        let atomic = callee.filter(|name| {
            name.contains(|letter: char| letter.is_ascii_uppercase()) && !name.contains('_')
        });
        let (operation, start, closing) = if let Some(atomic) = atomic {
            (atomic, start - atomic.len() - 1, (close..close + 1, ""))
        } else if glsl[close..].starts_with("] = ") {
            let end = close + glsl[close..].find(';').expect("a store is a statement");
            edits.push((end..end, ")".into()));
            ("store", start, (close..close + "] = ".len(), ", "))
        } else {
            ("load", start, (close..close + 1, ")"))
        };
        edits.extend([
            (start..open + 1, format!("rs_{operation}_{name}(")),
            (closing.0, closing.1.into()),
        ]);
        operation
    }
}

fn last_word(text: &str) -> &str {
    &text[text
        .trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_')
        .len()..]
}

/// The declaration of a storage block.
struct Block<'a> {
    line: Range<usize>,
    point: usize,
    qualifiers: &'a str,
    ty: &'a str,
    name: &'a str,
}

impl<'a> Block<'a> {
    fn declared_by(
        glsl: &'a str,
        &Subscript {
            name, start, close, ..
        }: &Subscript<'a>,
    ) -> Self {
        let parse = || {
            let line = glsl[..start].rfind("layout(")?..close + glsl[close..].find('\n')? + 1;
            let (point, rest) = glsl[line.clone()]
                .split_once("binding = ")?
                .1
                .split_once(") ")?;
            let qualifiers = rest.split_once("buffer ")?.0;
            let ty = last_word(glsl[..start].trim_end());
            Some(Self {
                line,
                point: point.parse().ok()?,
                qualifiers,
                ty,
                name,
            })
        };
        parse().expect("the compiler declares every block alike")
    }

    fn part(&self, part: usize, point: usize) -> String {
        let Self {
            qualifiers,
            ty,
            name,
            ..
        } = self;
        let members = format!("{{ {ty} rs_part{part}_{name}[]; }}");
        format!(
            "layout(std430, binding = {point}) {qualifiers}buffer rs_Part{part}_{name} {members};\n"
        )
    }

    fn word_bytes(&self) -> usize {
        let lanes = self
            .ty
            .split_once("vec")
            .and_then(|(_, lanes)| lanes.parse().ok());
        WORD * lanes.unwrap_or(1)
    }

    /// On an H100 this chain of comparisons is faster than a division, and than tests that stand side by side.
    fn accessor(&self, operation: &str, parts: usize, part_bytes: usize) -> String {
        let Self { ty, name, .. } = *self;
        let part_len = part_bytes / self.word_bytes();
        let (result, parameters, before, after) = match operation {
            "load" => (ty, String::new(), "return ".into(), ""),
            "store" => ("void", format!(", {ty} rs_new"), String::new(), " = rs_new"),
            "atomicCompSwap" => (
                ty,
                format!(", {ty} rs_old, {ty} rs_new"),
                format!("return {operation}("),
                ", rs_old, rs_new)",
            ),
            _ => (
                ty,
                format!(", {ty} rs_new"),
                format!("return {operation}("),
                ", rs_new)",
            ),
        };
        let branches = (0..parts).map(|part| {
            let test = if part + 1 < parts {
                format!("if (rs_at < {}u) ", (part + 1) * part_len)
            } else {
                "".into()
            };
            format!(
                "{test}{before}rs_part{part}_{name}[rs_at - {}u]{after};\n",
                part * part_len
            )
        });
        let body = Vec::from_iter(branches).join("    else ");
        let function =
            format!("{result} rs_{operation}_{name}(uint rs_at{parameters}) {{\n    {body}}}\n");
        match (ty, operation) {
            // Where such a word is a float, it has no compare-and-swap, and the shader calls none.
            ("float_word", "atomicCompSwap") => {
                format!("#ifndef FLOAT_ATOMICS\n{function}#endif\n")
            }
            _ => function,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Cut, split};

    #[test]
    fn only_the_listed_accesses_to_split_buffers_change() {
        let glsl = "\
layout(std430, binding = 0) restrict readonly buffer Block0 { uint p[]; };
layout(std430, binding = 1) restrict buffer Block1 { uint x[]; };
void iterate(uint i) {
    x[x[p[i]]] = atomic_sum(x[i]) + x[1u];
    atomicMax(x[i], uint(x[2u] == ball.x[3]));
}
";
        let listed = glsl.match_indices('[').map(|(open, _)| open as u32);
        let listed =
            Vec::from_iter(listed.filter(|&open| !glsl[..open as usize].ends_with("ball.x")));
        let expected = "\
layout(std430, binding = 0) restrict readonly buffer Block0 { uint p[]; };
layout(std430, binding = 1) restrict buffer rs_Part0_x { uint rs_part0_x[]; };
layout(std430, binding = 3) restrict buffer rs_Part1_x { uint rs_part1_x[]; };
void rs_store_x(uint rs_at, uint rs_new) {
    if (rs_at < 64u) rs_part0_x[rs_at - 0u] = rs_new;
    else rs_part1_x[rs_at - 64u] = rs_new;
}
uint rs_load_x(uint rs_at) {
    if (rs_at < 64u) return rs_part0_x[rs_at - 0u];
    else return rs_part1_x[rs_at - 64u];
}
uint rs_atomicMax_x(uint rs_at, uint rs_new) {
    if (rs_at < 64u) return atomicMax(rs_part0_x[rs_at - 0u], rs_new);
    else return atomicMax(rs_part1_x[rs_at - 64u], rs_new);
}
void iterate(uint i) {
    rs_store_x(rs_load_x(p[i]), atomic_sum(rs_load_x(i)) + rs_load_x(1u));
    rs_atomicMax_x(i, uint(rs_load_x(2u) == ball.x[3]));
}
";
        assert_eq!(
            split(
                glsl,
                &listed,
                &[
                    Cut::Whole,
                    Cut::Into {
                        parts: 2,
                        part_bytes: 256
                    }
                ],
                3
            ),
            expected
        );
        assert_eq!(split(glsl, &listed, &[Cut::Whole; 2], 3), glsl);
    }
}
