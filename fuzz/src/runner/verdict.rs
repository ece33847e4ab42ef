//! Compares a launch with its reference. Only what `docs/exceptions.md` lists may differ.

use crate::case::{Excuses, Failure, HARMLESS_OVERLAP, ORDERED, Window};

/// All that can be seen of a launch.
pub struct Outcome {
    pub ending: Ending,
    pub outputs: Vec<Output>,
    pub lines: Vec<String>,
}

pub enum Ending {
    /// The result, as text.
    Returned(String),
    Panicked(String),
}

/// What a buffer, a list or a field holds afterwards.
pub struct Output {
    pub name: &'static str,
    pub window: Window,
}

/// If only a GPU has such a panic: a word for it, and whether it is excused.
fn gpu_panic(message: &str, excuses: Excuses) -> Option<(&'static str, bool)> {
    let panics = [
        ("has on a GPU", "usize too wide", excuses.narrow_usize),
        (
            "attempt to subtract with overflow",
            "usize below zero",
            excuses.narrow_usize,
        ),
        ("could touch the same element", "overlap", excuses.overlap),
    ];
    let (_, name, is_excused) = panics
        .into_iter()
        .find(|(words, ..)| message.contains(words))?;
    Some((name, is_excused))
}

/// Gives a word for how the two agree.
pub fn compare(got: &Outcome, right: &Outcome, excuses: Excuses) -> Result<&'static str, Failure> {
    // Even a kernel that panics stays within its views.
    same_outputs(got, right, false)
        .map_err(|details| Failure::new("write outside a view", details))?;
    match (&got.ending, &right.ending) {
        (Ending::Returned(result), Ending::Returned(expected)) => {
            if result != expected {
                return Err(Failure::new(
                    "value",
                    format!("the result is {result}, not {expected}"),
                ));
            }
            same_outputs(got, right, true).map_err(|details| Failure::new("value", details))?;
            same_lines(got, right, true)?;
            Ok("same values")
        }
        (Ending::Returned(_), Ending::Panicked(message)) => {
            Err(Failure::new("missing panic", message))
        }
        (Ending::Panicked(message), expected) => match (gpu_panic(message, excuses), expected) {
            (Some((name, true)), _) => Ok(name),
            (Some(("overlap", false)), Ending::Returned(_)) => Ok(HARMLESS_OVERLAP),
            (Some((name, false)), Ending::Returned(_)) => {
                Err(Failure::new(format!("false {name}"), message))
            }
            (None, Ending::Returned(_)) => Err(Failure::new("extra panic", message)),
            (_, Ending::Panicked(expected)) => {
                // Of several iterations that fail any may be reported, but code that runs once has one first panic.
                let is_ordered = message.starts_with(ORDERED) || expected.starts_with(ORDERED);
                if is_ordered && message != expected {
                    return Err(Failure::new(
                        "other panic",
                        format!("{message:?}, not {expected:?}"),
                    ));
                }
                same_lines(got, right, false)?;
                Ok("both panic")
            }
        },
    }
}

/// Compares the scalars within the views, or those around them.
fn same_outputs(got: &Outcome, right: &Outcome, is_inside: bool) -> Result<(), String> {
    for (Output { name, window }, expected) in got.outputs.iter().zip(&right.outputs) {
        let (expected, view) = (&expected.window, window.view());
        if window.inside != expected.inside {
            let [len, expected] = [window, expected].map(|window| window.inside.len());
            match is_inside {
                true => return Err(format!("{name} has {len} elements, not {expected}")),
                false => continue,
            }
        }
        let scalars = window.scalars.iter().zip(&expected.scalars).enumerate();
        for (at, (bits, expected)) in scalars.filter(|(_, (bits, expected))| bits != expected) {
            let ty = &window.layout[at % window.layout.len()];
            let [text, expected] = [bits, expected].map(|bits| show(ty, *bits));
            if text != expected && view.contains(&at) == is_inside {
                let index = (at / window.layout.len()) as isize - window.inside.start as isize;
                return Err(format!("{name}[{index}] has {text}, not {expected}"));
            }
        }
    }
    Ok(())
}

/// The lines of code that runs once keep their order, and outlast a panic. The others only have to be there.
fn same_lines(got: &Outcome, right: &Outcome, has_returned: bool) -> Result<(), Failure> {
    let [lines, expected] = [got, right].map(|outcome| {
        let (mut lines, mut unordered): (Vec<_>, Vec<_>) = outcome
            .lines
            .iter()
            .partition(|line| line.starts_with(ORDERED));
        unordered.sort();
        lines.extend(unordered.into_iter().filter(|_| has_returned));
        lines
    });
    match (0..lines.len().max(expected.len())).find(|at| lines.get(*at) != expected.get(*at)) {
        Some(at) => Err(Failure::new(
            "print",
            format!("{:?}, not {:?}", lines.get(at), expected.get(at)),
        )),
        None => Ok(()),
    }
}

/// Drivers need not keep the sign of a zero, or the bits of a NaN.
fn show(ty: &str, bits: u64) -> String {
    match ty {
        "f32" => format!("{:?}", f32::from_bits(bits as u32) + 0.0),
        "f64" => format!("{:?}", f64::from_bits(bits) + 0.0),
        _ => bits.to_string(),
    }
}
