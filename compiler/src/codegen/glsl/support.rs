//! Picks from `support/` the functions that a shader calls. Each is a paragraph there, after those that it calls.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::literals::literal;
use crate::hash::HashMap;
use crate::types::Scalar;

pub const FILES: [&str; 4] = [
    include_str!("support/operators.glsl"),
    include_str!("support/math.glsl"),
    include_str!("support/wide.glsl"),
    include_str!("support/precise.glsl"),
];

/// They follow the others, and few programs have to pay for reading them.
const DOUBLE_FILES: [&str; 3] = [
    include_str!("support/doubles.glsl"),
    include_str!("support/double_powers.glsl"),
    include_str!("support/double_angles.glsl"),
];

/// Each paragraph with its position, under the name that it defines.
type Paragraphs = HashMap<String, (usize, String)>;

fn paragraphs(text: String, first: usize) -> Paragraphs {
    let defining = |(paragraph, position): (&str, usize)| {
        Some((
            code_of(paragraph).flat_map(mentions).next()?.into(),
            (position, paragraph.trim_end().into()),
        ))
    };
    // A checkout may have changed the line ends.
    let text = if text.as_bytes().contains(&b'\r') {
        text.replace('\r', "")
    } else {
        text
    };
    let mut start = 0;
    let blank_lines = text
        .match_indices('\n')
        .map(|(at, _)| at)
        .filter(|at| text.as_bytes().get(at + 1) == Some(&b'\n'));
    let pieces = blank_lines
        .map(|at| at + 2)
        .chain([text.len()])
        .map(|end| &text[std::mem::replace(&mut start, end)..end]);
    pieces.zip(first..).filter_map(defining).collect()
}

pub fn used_by(code: &str, has_f64: bool) -> Vec<&'static str> {
    static PLAIN: LazyLock<Paragraphs> = LazyLock::new(|| paragraphs(FILES.join("\n"), 0));
    static DOUBLE: LazyLock<Paragraphs> = LazyLock::new(|| {
        paragraphs(
            DOUBLE_FILES
                .join("\n")
                .split_inclusive("lf")
                .map(with_exact_double)
                .collect(),
            usize::MAX / 2,
        )
    });
    let mut wanted = Vec::from_iter(mentions(code));
    let mut used = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        if let Some((position, paragraph)) = PLAIN
            .get(name)
            .or_else(|| has_f64.then(|| DOUBLE.get(name))?)
            && used.insert((position, paragraph.as_str()))
        {
            wanted.extend(code_of(paragraph).flat_map(mentions));
        }
    }
    used.into_iter().map(|(_, paragraph)| paragraph).collect()
}

/// Rewrites the double that `text` may end with, so that every driver reads the same bits.
fn with_exact_double(text: &str) -> String {
    let (before, word) = text.split_at(text.rfind([' ', '(']).map_or(0, |at| at + 1));
    match word
        .strip_suffix("lf")
        .and_then(|digits| digits.parse::<f64>().ok())
    {
        Some(double) => format!("{before}{}", literal(Scalar::F64, double.to_bits())),
        None => text.into(),
    }
}

fn code_of(paragraph: &str) -> impl Iterator<Item = &str> {
    paragraph.lines().filter(|line| !line.starts_with("//"))
}

/// It looks for the underscore first, since the search for one byte is optimised even where this crate is not.
fn mentions(code: &str) -> impl Iterator<Item = &str> {
    let bytes = code.as_bytes();
    let is_part = |byte: u8| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_');
    code.match_indices('_').filter_map(move |(mut end, _)| {
        let start = end.checked_sub(2)?;
        if bytes[start] != b'r'
            || bytes[start + 1] != b's'
            || (start > 0 && is_part(bytes[start - 1]))
        {
            return None;
        }
        while end < bytes.len() && is_part(bytes[end]) {
            end += 1;
        }
        Some(&code[start..end])
    })
}
