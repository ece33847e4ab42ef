//! Expressions as text, with no more parentheses than they need.

use std::fmt;

/// GLSL's binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
pub const CONDITIONAL: usize = 0;
const PREFIX: usize = LEVELS.len() + 1;
pub const ATOM: usize = PREFIX + 1;

/// An expression, and how tightly it binds.
#[derive(Clone)]
pub struct Text {
    code: String,
    level: usize,
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.code)
    }
}

impl Text {
    pub fn atom(code: impl Into<String>) -> Text {
        Text {
            code: code.into(),
            level: ATOM,
        }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Text>) -> Text {
        Text::atom(format!(
            "{function}({})",
            Vec::from_iter(arguments.into_iter().map(|argument| argument.code)).join(", ")
        ))
    }

    pub fn prefix(operator: &str, operand: Text) -> Text {
        Text {
            code: format!("{operator}{}", operand.at(ATOM)),
            level: PREFIX,
        }
    }

    pub fn infix(left: Text, operator: &str, right: Text) -> Text {
        let level = 1 + LEVELS
            .iter()
            .rposition(|level| level.contains(&operator))
            .unwrap_or(0);
        Text {
            code: format!("{} {operator} {}", left.at(level), right.at(level + 1)),
            level,
        }
    }

    pub fn conditional(condition: Text, then: Text, otherwise: Text) -> Text {
        Text {
            code: format!(
                "{} ? {} : {otherwise}",
                condition.at(CONDITIONAL + 1),
                then.at(CONDITIONAL + 1)
            ),
            level: CONDITIONAL,
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.code == name
    }

    pub fn parenthesised(self) -> Text {
        Text::atom(self.at(ATOM))
    }

    pub fn followed_by(self, selector: &str) -> Text {
        Text::atom(self.at(ATOM) + selector)
    }

    pub fn at(self, level: usize) -> String {
        if self.level >= level {
            self.code
        } else {
            format!("({})", self.code)
        }
    }
}
