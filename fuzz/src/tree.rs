//! Generated code: text with holes, in a tree that says what a smaller program may put in each.

use std::fmt;

use crate::types::Ty;

/// Stands for Rust's own `@`.
pub const AT: &str = "§";

#[derive(Clone, PartialEq)]
pub enum Role {
    /// Any expression of this type can stand here.
    Value(Ty),
    /// It can be left out.
    Statement,
    /// It holds others together.
    Frame,
}

#[derive(Clone)]
pub struct Node {
    pub role: Role,
    /// Rust, with an `@` for each child.
    pub text: String,
    pub children: Vec<Node>,
    /// Names the node while the tree around it shrinks.
    pub id: usize,
}

impl Node {
    fn new(role: Role, text: impl Into<String>, children: impl IntoIterator<Item = Node>) -> Node {
        let node = Node {
            role,
            text: text.into(),
            children: Vec::from_iter(children),
            id: 0,
        };
        assert_eq!(
            node.text.matches('@').count(),
            node.children.len(),
            "holes in {}",
            node.text
        );
        node
    }

    pub fn value(
        ty: &Ty,
        text: impl Into<String>,
        children: impl IntoIterator<Item = Node>,
    ) -> Node {
        Node::new(Role::Value(ty.clone()), text, children)
    }

    pub fn statement(text: impl Into<String>, children: impl IntoIterator<Item = Node>) -> Node {
        Node::new(Role::Statement, text.into() + "\n", children)
    }

    pub fn frame(text: impl Into<String>, children: impl IntoIterator<Item = Node>) -> Node {
        Node::new(Role::Frame, text, children)
    }

    pub fn text(text: impl Into<String>) -> Node {
        Node::frame(text, [])
    }

    pub fn list(children: Vec<Node>, separator: &str) -> Node {
        Node::frame(vec!["@"; children.len()].join(separator), children)
    }

    /// This node and all below it, parents first.
    pub fn all(&self) -> Vec<&Node> {
        [self]
            .into_iter()
            .chain(self.children.iter().flat_map(Node::all))
            .collect()
    }

    pub fn for_each(&mut self, change: &mut impl FnMut(&mut Node)) {
        change(self);
        self.children
            .iter_mut()
            .for_each(|child| child.for_each(change));
    }
}

/// A template with text in each of its holes.
pub fn filled(template: &str, texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().fold(template.into(), |template, text| {
        template.replacen('@', &text, 1)
    })
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut children = self.children.iter();
        for piece in self.text.split('@') {
            f.write_str(&piece.replace(AT, "@"))?;
            children.next().map_or(Ok(()), |child| child.fmt(f))?;
        }
        Ok(())
    }
}
