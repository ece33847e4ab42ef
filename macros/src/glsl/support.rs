//! Picks from `support/` the functions that a shader calls. Each is a paragraph there, after those that it calls.

use std::collections::HashSet;

const FILES: [&str; 2] = [include_str!("support/operators.glsl"), include_str!("support/math.glsl")];

pub fn used_by(code: &str) -> Vec<String> {
    let mut wanted: HashSet<String> = mentions(code).collect();
    let mut used = Vec::new();
    if wanted.is_empty() {
        return used;
    }
    // A checkout may have changed the line ends.
    let text = FILES.join("\n").replace('\r', "");
    for paragraph in text.rsplit("\n\n") {
        let code = || paragraph.lines().filter(|line| !line.starts_with("//"));
        if code().next().and_then(|line| mentions(line).next()).is_some_and(|defined| wanted.contains(&defined)) {
            wanted.extend(code().flat_map(mentions));
            used.push(paragraph.trim_end().into());
        }
    }
    used.reverse();
    used
}

fn mentions(code: &str) -> impl Iterator<Item = String> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let starts =
        code.match_indices("rs_").map(|(start, _)| start).filter(move |start| !code[..*start].ends_with(is_part));
    starts.map(move |start| code[start..].chars().take_while(|letter| is_part(*letter)).collect())
}
