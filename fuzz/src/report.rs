//! What became of kernels.

use std::collections::BTreeMap;
use std::fmt;

use crate::case::Failure;

/// What became of one.
#[derive(Clone, Debug)]
pub enum Report {
    /// With what to count of it, such as the ways in which its runs ended.
    Passed(Vec<(String, usize)>),
    /// The compiler could not prove a harmless loop so, with or without its optimisations.
    Refused(Failure),
    Failed(Failure),
}

impl Report {
    /// The report on a compile error. The compiler may refuse only what the docs say that it cannot run.
    pub fn of_error(message: &str, details: impl fmt::Display) -> Report {
        const LIMITS: [&str; 5] = [
            "depend on each other",
            "two iterations may store to the same element",
            "a GPU has no atomic",
            "does not fit the 32 bits",
            "std does not settle",
        ];
        // Names and numbers change as a kernel shrinks.
        let line = message.lines().next().unwrap_or_default();
        let words = Vec::from_iter(line.split('`').step_by(2)).join("_");
        let kind = format!("refused: {}", words.replace(char::is_numeric, ""));
        match LIMITS.iter().any(|limit| line.contains(limit)) {
            true => Report::Refused(Failure::new(kind, details)),
            false => Report::Failed(Failure::new(kind, details)),
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Report::Passed(_) => None,
            Report::Refused(failure) | Report::Failed(failure) => Some(failure),
        }
    }
}

/// What came of many kernels.
#[derive(Debug, Default)]
pub struct Summary {
    /// Each with the first seed that it counted for.
    counts: BTreeMap<String, (usize, Option<u64>)>,
    /// Each with its seed.
    pub failures: Vec<(u64, Failure)>,
    /// The refusals of kernels that have no conflict.
    pub refusals: Vec<(u64, Failure)>,
}

impl Summary {
    pub(crate) fn add(&mut self, seed: u64, may_conflict: bool, report: Report) {
        let mut count = |name: String, more: usize| {
            let (count, first) = self.counts.entry(name).or_default();
            *count += more;
            *first = first.or((more > 0).then_some(seed));
        };
        match report {
            Report::Passed(counts) => {
                count("kernels: passed".into(), 1);
                counts
                    .into_iter()
                    .for_each(|(name, number)| count(name, number));
            }
            Report::Refused(_) if may_conflict => {
                count("kernels: refused, and may conflict".into(), 1)
            }
            Report::Refused(failure) => {
                count("kernels: refused, though harmless".into(), 1);
                self.refusals.push((seed, failure));
            }
            Report::Failed(failure) => {
                count(format!("kernels: failed: {}", failure.kind), 1);
                self.failures.push((seed, failure));
            }
        }
    }

    /// How many kernels or runs ended so, as the summary's lines name it.
    pub fn count(&self, name: &str) -> usize {
        self.counts.get(name).map_or(0, |(count, _)| *count)
    }

    /// The lines that start so, each with its count.
    pub fn counts_of<'a>(&'a self, start: &'a str) -> impl Iterator<Item = (&'a str, usize)> {
        let counts = self
            .counts
            .iter()
            .map(|(name, (count, _))| (name.as_str(), *count));
        counts.filter(move |(name, _)| name.starts_with(start))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "   count first seed")?;
        self.counts.iter().try_for_each(|(name, (count, first))| {
            let first = first.map(|seed| seed.to_string()).unwrap_or_default();
            writeln!(f, "{count:8} {first:>10}  {name}")
        })
    }
}
