//! Ways through the statement tree, so that passes name only the statements that they care about.

use super::{Block, For, Kind, Program, Statement};

/// Calls `see` on every statement, each before those inside it.
pub fn visit<'a>(block: &'a [Statement], see: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        see(statement);
        let [first, second] = statement.kind.inside();
        if !(first.is_empty() && second.is_empty()) {
            visit(first, see);
            visit(second, see);
        }
    }
}

pub fn any(block: &[Statement], test: impl Fn(&Kind) -> bool + Copy) -> bool {
    !block.is_empty()
        && block.iter().any(|Statement { kind, .. }| {
            let [first, second] = kind.inside();
            test(kind) || any(first, test) || any(second, test)
        })
}

/// Replaces every statement, after those inside it, with what `replace` pushes.
pub fn rewrite(block: &mut Block, replace: &mut impl FnMut(Statement, &mut Block)) {
    for mut statement in std::mem::replace(block, Vec::with_capacity(block.len())) {
        if !matches!(statement.kind.inside(), [[], []]) {
            for inner in statement.kind.blocks_mut() {
                rewrite(inner, replace);
            }
        }
        replace(statement, block);
    }
}

/// Changes every statement in its place, after those inside it.
pub fn edit(block: &mut Block, change: &mut impl FnMut(&mut Kind)) {
    for Statement { kind, .. } in block {
        for inner in kind.blocks_mut() {
            edit(inner, change);
        }
        change(kind);
    }
}

/// Drops the statements that `keep` rejects, at any depth.
pub fn retain(block: &mut Block, keep: &mut impl FnMut(&Statement) -> bool) {
    rewrite(block, &mut |statement, block| {
        if keep(&statement) {
            block.push(statement);
        }
    });
}

impl Program {
    /// Runs a pass over the kernel's body, which is out of the program meanwhile.
    pub fn with_body<T>(&mut self, pass: impl FnOnce(&mut Program, &mut Block) -> T) -> T {
        let mut body = std::mem::take(&mut self.body);
        let result = pass(self, &mut body);
        self.body = body;
        result
    }
}

impl Kind {
    /// As `blocks`, but with empty ones in place of none, for the walks that every pass takes.
    fn inside(&self) -> [&[Statement]; 2] {
        match self {
            Kind::If(_, then, otherwise) => [then, otherwise],
            Kind::Loop(_, body)
            | Kind::Block(_, body)
            | Kind::For(For { body, .. })
            | Kind::Strided(For { body, .. }, _) => [body, &[]],
            _ => [&[], &[]],
        }
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Kind::If(_, then, otherwise) => vec![then, otherwise],
            Kind::Loop(_, body)
            | Kind::Block(_, body)
            | Kind::For(For { body, .. })
            | Kind::Strided(For { body, .. }, _) => vec![body],
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Kind::If(_, then, otherwise) => vec![then, otherwise],
            Kind::Loop(_, body)
            | Kind::Block(_, body)
            | Kind::For(For { body, .. })
            | Kind::Strided(For { body, .. }, _) => vec![body],
            _ => Vec::new(),
        }
    }
}
