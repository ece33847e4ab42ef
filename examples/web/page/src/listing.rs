//! Shows a kernel's Rust beside the GLSL of one of its loops, with a button for each loop.

use std::rc::Rc;

use vitric::{Backend, Kernel, Task};
use web_sys::{Element, Event, HtmlElement};

use crate::dom;

const KEYWORDS: &str = "as break const else false flat fn for if in inout layout let mut out precision pub return \
    struct true uniform use while";
const TYPES: &str = "bool f32 float int ivec2 ivec3 mat2 u32 uint usampler2D usize uvec2 uvec3 uvec4 vec2 vec3 vec4 void";

/// `source` is the text of the kernel's file.
pub fn show(kernel: &'static Kernel, source: &str) {
    let tasks = kernel.fragment().map_or(&[][..], Kernel::tasks);
    let lines = Rc::new(fill("rust", source));
    let label = |task: &Task| format!("line {}", task.lines().start());
    let button = |task| dom::append(&dom::part("loops"), "button", "", &label(task));
    let buttons = Rc::new(Vec::from_iter(tasks.iter().map(button)));
    for (index, button) in buttons.iter().enumerate() {
        let (lines, buttons) = (lines.clone(), buttons.clone());
        dom::listen(button, "click", move |_: Event| {
            let task = &tasks[index];
            mark(&buttons, |button| button == index);
            mark(&lines, |line| task.lines().contains(&(line as u32 + 1)));
            scroll("rust", &lines[(kernel.line() as usize).saturating_sub(3)]);
            show_glsl(task);
        });
    }
    // The second loop is the one with the physics.
    buttons.get(1).inspect(|button| button.click());
}

fn show_glsl(task: &Task) {
    let glsl = task.glsl(Backend::Es30).unwrap_or_default();
    let lines = fill("glsl", &glsl);
    // What comes before the task's own code is much the same in all.
    let own = glsl
        .lines()
        .position(|line| line.starts_with("struct "))
        .unwrap_or(0);
    lines.get(own).inspect(|line| scroll("glsl", line));
}

fn mark(elements: &[HtmlElement], is_chosen: impl Fn(usize) -> bool) {
    for (index, element) in elements.iter().enumerate() {
        let _ = element
            .class_list()
            .toggle_with_force("chosen", is_chosen(index));
    }
}

fn scroll(id: &str, line: &HtmlElement) {
    dom::part::<Element>(id).set_scroll_top(line.offset_top());
}

/// Puts `code` in colours into the element `id`, and returns its lines.
fn fill(id: &str, code: &str) -> Vec<HtmlElement> {
    dom::set_text(id, "");
    let listing = dom::part(id);
    let line = |mut rest: &str| {
        let line = dom::append(&listing, "span", "line", "");
        while !rest.is_empty() {
            let (class, len) = token(rest);
            dom::append(&line, "span", class, &rest[..len]);
            rest = &rest[len..];
        }
        line
    };
    code.split_inclusive('\n').map(line).collect()
}

/// The class and the length of what the rest of a line starts with, in either language.
fn token(rest: &str) -> (&'static str, usize) {
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let word = rest
        .split(|letter| !in_word(letter))
        .next()
        .unwrap_or_default();
    match word.chars().next() {
        None if rest.starts_with("//") => ("comment", rest.len()),
        None if rest.starts_with('#') => ("attribute", rest.len()),
        None => {
            let starts_another = |&(at, letter): &(usize, char)| {
                at > 0 && (in_word(letter) || letter == '/' || letter == '#')
            };
            (
                "",
                rest.char_indices()
                    .find(starts_another)
                    .map_or(rest.len(), |(at, _)| at),
            )
        }
        Some(first) if first.is_ascii_digit() => ("number", word.len()),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => ("keyword", word.len()),
        Some(first) if first.is_ascii_uppercase() || TYPES.split(' ').any(|name| name == word) => {
            ("type", word.len())
        }
        _ if rest[word.len()..].starts_with('(') => ("call", word.len()),
        _ => ("", word.len()),
    }
}
