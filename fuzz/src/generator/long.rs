//! Very long code, which tries how deeply the compiler nests what it writes.

use super::Generator;
use super::sizes::Volume;
use crate::Choose;
use crate::tree::Node;

impl Generator {
    /// A kernel has one of these at most.
    pub fn long_body(&mut self) -> Option<Node> {
        if !self.scope.is_kernel_body() || std::mem::replace(&mut self.has_long_body, true) {
            return None;
        }
        let count = self.rng.pick(&[25, 40, 70, 90, 130]);
        self.needs
            .work
            .push(self.scope.volume * Volume::constant(count / 2));
        let start = format!("order[{}]", self.affine());
        Some(match self.rng.u32(..5) {
            0..3 => self.many_checks(&start, count),
            choice => self.many_arms(&start, count, choice == 3),
        })
    }

    /// Checks that no compiler can drop and that never fail, with other statements among them.
    fn many_checks(&mut self, start: &str, count: usize) -> Node {
        let at = self.name("k");
        let mixed = self.rng.pick(&[0, 0, 15]);
        let lines = Vec::from_iter((0..count).map(|number| match self.rng.u32(..100) {
            chance if chance < mixed => self.scoped(|this| this.statement(0)),
            ..85 => Node::statement(format!("{at} = order[{at} as usize];"), []),
            _ => Node::statement(format!("assert!({at} != u32::MAX - {number});"), []),
        }));
        let ty = self.number();
        let last = self.bind(None, &ty);
        let text = format!("let mut {at} = {start};\n@let {last} = ({at} % 64) as {ty};");
        Node::statement(text, [Node::list(lines, "")])
    }

    fn many_arms(&mut self, start: &str, count: usize, is_match: bool) -> Node {
        let (key, ty) = (self.name("k"), self.number());
        let arm = |number| {
            let text = match is_match {
                true => format!("{number} => @,"),
                false => format!("if {key} == {number} {{ @ }} else"),
            };
            Node::statement(text, [self.expression(&ty, 0)])
        };
        let arms = Node::list((0..count).map(arm).collect(), "");
        let otherwise = self.expression(&ty, 0);
        let choice = match is_match {
            true => format!("match {key} {{\n@_ => @,\n}}"),
            false => "@{ @ }".into(),
        };
        let name = self.bind(None, &ty);
        let text = format!(
            "let {key} = {start} * 7 % {};\nlet {name} = {choice};",
            count + 3
        );
        Node::statement(text, [arms, otherwise])
    }
}
