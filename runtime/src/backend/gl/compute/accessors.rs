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

use std::fmt::Write;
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

/// What takes the place of some ranges of the shader, in the order of those.
struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    fn replace(&mut self, range: Range<usize>, replacement: String) {
        let position = self
            .0
            .partition_point(|(other, _)| other.end <= range.start);
        self.0.insert(position, (range, replacement));
    }

    fn apply(&self, glsl: &str) -> String {
        let mut text = String::new();
        let mut done = 0;
        for (range, replacement) in &self.0 {
            text += &glsl[done..range.start];
            text += replacement;
            done = range.end;
        }
        text + &glsl[done..]
    }
}

/// `subscripts` are the positions of the `[`s. A buffer's first part keeps its binding point, and all the other parts
/// follow one another from `spare_point` on.
pub(super) fn split(glsl: &str, subscripts: &[u32], cuts: &[Cut], spare_point: usize) -> String {
    let subscripts = subscripts
        .iter()
        .map(|&open| Subscript::at(glsl, open as usize));
    let mut edits = Edits(Vec::new());
    for declaration in subscripts.clone().filter(Subscript::is_declaration) {
        let block = Block::declared_by(glsl, &declaration);
        let Cut::Into { parts, part_bytes } = cuts[block.point] else {
            continue;
        };
        let second = spare_point
            + cuts[..block.point]
                .iter()
                .map(|cut| cut.parts() - 1)
                .sum::<usize>();
        let mut text = block.part(0, block.point);
        for part in 1..parts {
            text += &block.part(part, second + part - 1);
        }
        let mut operations = Vec::new();
        for access in subscripts.clone() {
            if access.name == block.name && !access.is_declaration() {
                let operation = access.redirect(glsl, &mut edits);
                if !operations.contains(&operation) {
                    operations.push(operation);
                    text += &block.accessor(operation, parts, part_bytes);
                }
            }
        }
        edits.replace(block.line, text);
    }
    edits.apply(glsl)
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

    fn is_declaration(&self) -> bool {
        self.close == self.open + 1
    }

    /// Turns the access into a call, and returns its operation.
    fn redirect(&self, glsl: &'a str, edits: &mut Edits) -> &'a str {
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
            edits.replace(end..end, ")".into());
            ("store", start, (close..close + "] = ".len(), ", "))
        } else {
            ("load", start, (close..close + 1, ")"))
        };
        edits.replace(start..open + 1, format!("rs_{operation}_{name}("));
        edits.replace(closing.0, closing.1.into());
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
        // The values that it takes beside the index.
        let values: &[&str] = match operation {
            "load" => &[],
            "atomicCompSwap" => &["rs_old", "rs_new"],
            _ => &["rs_new"],
        };
        let result = if operation == "store" { "void" } else { ty };
        let mut function = format!("{result} rs_{operation}_{name}(uint rs_at");
        let mut arguments = String::new();
        for value in values {
            _ = write!(function, ", {ty} {value}");
            _ = write!(arguments, ", {value}");
        }
        function += ") {\n";
        for part in 0..parts {
            function += if part == 0 { "    " } else { "    else " };
            if part + 1 < parts {
                _ = write!(function, "if (rs_at < {}u) ", (part + 1) * part_len);
            }
            let word = format!("rs_part{part}_{name}[rs_at - {}u]", part * part_len);
            _ = match operation {
                "load" => writeln!(function, "return {word};"),
                "store" => writeln!(function, "{word} = rs_new;"),
                _ => writeln!(function, "return {operation}({word}{arguments});"),
            };
        }
        function += "}\n";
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
