//! What a task's tables say for drivers that end long work.

use super::Task;

/// A second shader for a task, whose loops can pause and go on in another round.
#[derive(Debug)]
pub struct Resumable {
    pub task: Task,
    /// The words that a group spills, and the laps that an invocation takes to restore and save its share.
    pub spill_words: u32,
    pub spill_laps: u32,
}

/// The most that a dispatch has to do. Each measure is a sum of terms.
#[derive(Debug)]
pub struct Load {
    /// An invocation's passes through the bodies of loops. For a fragment shader, an iteration's.
    pub laps: &'static [Term],
    /// Its simple operations. Others, and accesses to memory, count as several.
    pub operations: &'static [Term],
    /// Those of an indirect dispatch, which has no more than `most_groups` either.
    pub groups: &'static [Term],
    pub most_groups: u32,
}

/// A product. That of a loop with no known bound is `f32::MAX` alone.
#[derive(Debug)]
pub struct Term(pub f32, pub &'static [Factor]);

#[derive(Debug)]
pub enum Factor {
    /// A word of the task's uniforms.
    Uniform(usize),
    /// The length of one of the kernel's buffers.
    Len(usize),
}

/// The value of a measure for one dispatch.
pub(crate) fn measure(terms: &[Term], args: &[u32], len: &dyn Fn(usize) -> u32) -> f32 {
    let times = |product: f32, factor: &Factor| {
        let factor = match *factor {
            Factor::Uniform(word) => args[word],
            Factor::Len(buffer) => len(buffer),
        };
        (product * factor as f32).min(f32::MAX)
    };
    let product = |Term(coefficient, factors): &Term| factors.iter().fold(*coefficient, times);
    terms.iter().map(product).sum()
}
