//! The rules of Life's family, and the ways to spell them.

use anyhow::{Context, Result, ensure};
use vitric::device;

/// Bit `n` of each set says what a cell with `n` live neighbours does.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    pub birth: u32,
    pub survival: u32,
}

impl Rule {
    pub const LIFE: Self = Self {
        birth: 1 << 3,
        survival: 1 << 2 | 1 << 3,
    };

    /// Reads `B3/S23`, `B3S23`, `S23/B3`, `23/3` or `Life`, in any spacing and letter case.
    pub fn parse(name: &str) -> Result<Self> {
        let rule = Self::spelt(&name.replace(char::is_whitespace, "").to_lowercase());
        let rule = rule.with_context(|| {
            format!("the rule {name:?} is not supported, only those of the form B3/S23")
        })?;
        ensure!(
            rule.birth & 1 == 0,
            "the rule {name:?} is not supported: with B0 the whole plane comes alive"
        );
        Ok(rule)
    }

    fn spelt(name: &str) -> Option<Self> {
        if ["life", "conway", "conway'slife"].contains(&name) {
            return Some(Self::LIFE);
        }
        let (birth, survival) = match name.split_at_checked(1)? {
            ("b", rest) => rest.split_once("/s").or(rest.split_once('s'))?,
            ("s", rest) => rest
                .split_once("/b")
                .or(rest.split_once('b'))
                .map(|(survival, birth)| (birth, survival))?,
            _ => name
                .split_once('/')
                .map(|(survival, birth)| (birth, survival))?,
        };
        let set = |digits: &str| {
            digits
                .chars()
                .try_fold(0, |set, digit| Some(set | 1 << digit.to_digit(9)?))
        };
        Some(Self {
            birth: set(birth)?,
            survival: set(survival)?,
        })
    }
}
