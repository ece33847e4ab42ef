//! Picks from `support/` the functions that a shader calls. Each is a paragraph there, after those that it calls.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::types::literal;
use crate::types::Scalar;

const FILES: [&str; 8] = [
    include_str!("support/operators.glsl"),
    include_str!("support/math.glsl"),
    include_str!("support/wide.glsl"),
    include_str!("support/doubles.glsl"),
    include_str!("support/double_powers.glsl"),
    include_str!("support/double_angles.glsl"),
    include_str!("support/precise.glsl"),
    include_str!("support/journal.glsl"),
];

/// Each paragraph with its position, under the name that it defines.
static PARAGRAPHS: LazyLock<HashMap<String, (usize, String)>> = LazyLock::new(|| {
    // A checkout may have changed the line ends.
    let text: String = FILES.join("\n").replace('\r', "").split_inclusive("lf").map(with_exact_double).collect();
    let defining = |(position, paragraph): (usize, &str)| {
        Some((code_of(paragraph).flat_map(mentions).next()?.into(), (position, paragraph.trim_end().into())))
    };
    text.split("\n\n").enumerate().filter_map(defining).collect()
});

pub fn used_by(code: &str) -> Vec<&'static str> {
    let (mut wanted, mut used) = (Vec::from_iter(mentions(code)), BTreeSet::new());
    while let Some(name) = wanted.pop() {
        if let Some((position, paragraph)) = PARAGRAPHS.get(name)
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
    match word.strip_suffix("lf").and_then(|digits| digits.parse::<f64>().ok()) {
        Some(double) => format!("{before}{}", literal(Scalar::F64, double.to_bits())),
        None => text.into(),
    }
}

fn code_of(paragraph: &str) -> impl Iterator<Item = &str> {
    paragraph.lines().filter(|line| !line.starts_with("//"))
}

fn mentions(code: &str) -> impl Iterator<Item = &str> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let starts = code.match_indices("rs_").filter(move |(start, _)| !code[..*start].ends_with(is_part));
    starts.filter_map(move |(start, _)| code[start..].split(|letter| !is_part(letter)).next())
}
