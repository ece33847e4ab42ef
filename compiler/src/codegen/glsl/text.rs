//! Expressions as text, with no more parentheses than they need.

use std::fmt;

use crate::target::webgl::EXPRESSION_DEPTH;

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
    /// The levels of its syntax tree.
    depth: u32,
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
            depth: 1,
        }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Text>) -> Text {
        let mut deepest = 0;
        let arguments = Vec::from_iter(arguments.into_iter().map(|argument| {
            deepest = deepest.max(argument.depth);
            argument.code
        }));
        Text {
            code: format!("{function}({})", arguments.join(", ")),
            level: ATOM,
            depth: 1 + deepest,
        }
    }

    pub fn prefix(operator: &str, operand: Text) -> Text {
        Text {
            depth: 1 + operand.depth,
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
            depth: 1 + left.depth.max(right.depth),
            code: format!("{} {operator} {}", left.at(level), right.at(level + 1)),
            level,
        }
    }

    pub fn conditional(condition: Text, then: Text, otherwise: Text) -> Text {
        Text {
            depth: 1 + condition.depth.max(then.depth).max(otherwise.depth),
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
        Text {
            depth: self.depth,
            code: self.at(ATOM),
            level: ATOM,
        }
    }

    /// A field of a struct, or lanes of a vector.
    pub fn field(self, name: &str) -> Text {
        Text {
            depth: 1 + self.depth,
            code: self.at(ATOM) + "." + name,
            level: ATOM,
        }
    }

    pub fn indexed(self, index: Text) -> Text {
        Text {
            depth: 1 + self.depth.max(index.depth),
            code: format!("{}[{index}]", self.at(ATOM)),
            level: ATOM,
        }
    }

    /// Whether it has to get a variable before it becomes part of another expression.
    pub fn is_deepest(&self) -> bool {
        self.depth >= EXPRESSION_DEPTH
    }

    pub fn at(self, level: usize) -> String {
        if self.level >= level {
            self.code
        } else {
            format!("({})", self.code)
        }
    }
}
