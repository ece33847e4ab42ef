//! Statements whose effect is not on a place: prints, assertions and pushes.

use super::Generator;
use super::features::Feature;
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::case::{ORDERED, UNORDERED};
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    /// What may come before a task.
    pub fn prelude(&mut self) -> Vec<Node> {
        let mut statements = Vec::new();
        statements.extend(
            self.chance(Feature::Prints, 40)
                .then(|| self.print())
                .flatten(),
        );
        statements.extend(
            self.chance(Feature::Asserts, 60)
                .then(|| self.assertion())
                .flatten(),
        );
        statements
    }

    /// The start of a message. Its first word says whether it has a fixed place among the others.
    fn tag(&mut self) -> String {
        let order = if self.scope.is_outer() {
            ORDERED
        } else {
            UNORDERED
        };
        self.name(&format!("{order} "))
    }

    pub fn print(&mut self) -> Option<Node> {
        if !self.scope.is_kernel_body() {
            return None;
        }
        self.needs
            .work
            .push(self.scope.volume * Volume::constant(30));
        // The sign of a zero would show.
        let ty = self.scalar_that(|ty| !ty.is_float());
        let text = format!("println!(\"{}: {{}}\", @);", self.tag());
        let print = Node::statement(text, [self.expression(&ty, 1)]);
        let then = self.rng.percent(30).then(|| self.assertion()).flatten();
        Some(Node::list([print].into_iter().chain(then).collect(), ""))
    }

    /// It holds in most runs. It may depend on the arguments, on buffers or on both.
    pub fn assertion(&mut self) -> Option<Node> {
        if !self.scope.is_kernel_body() {
            return None;
        }
        let tag = self.tag();
        let mostly = self
            .rng
            .pick(&["m % 8 != 3", "keys[0] != 1", "order[0] != m"]);
        if self.scope.is_outer() && self.rng.bool() {
            let size = self.rng.pick(&Size::arguments());
            let text = format!("assert!({mostly} && {size} > 0, \"{tag}\");\n");
            self.scope.positive.push(size);
            // Loops may need it to end, so shrinking must not take it away.
            return Some(Node::text(text));
        }
        let text = format!("assert!({mostly} || @, \"{tag}\");");
        Some(Node::statement(text, [self.expression(&Ty::Bool, 1)]))
    }

    pub fn push(&mut self) -> Option<Node> {
        let sink = self.rng.choice(&self.scope.sinks)?.clone();
        if !self.scope.is_kernel_body() || self.scope.trusted_axes.is_some() {
            return None;
        }
        self.traits.pushes = self.traits.pushes.map(|pushes| pushes + 1);
        self.traits.pushes_in_parallel |= !self.scope.is_outer();
        let item = self.name("t");
        let text = format!("let {item} = @;\n{}", sink.replace('@', &item));
        Some(Node::statement(text, [self.expression(&Ty::U32, 2)]))
    }

    /// Reads a list in a way that the order of its items does not change, or clears it.
    pub fn list_use(&mut self) -> Option<Node> {
        let sink = self.rng.choice(&self.scope.sinks)?.clone();
        let list = sink.strip_suffix(".push(@);")?;
        if !self.scope.is_kernel_body() || self.scope.loop_depth > 0 {
            return None;
        }
        let text = match self.rng.u32(..4) {
            0 => format!("{list}.clear();"),
            1 => format!(
                "let {} = {list}.as_slice().iter().sum::<u32>();",
                self.bind(None, &Ty::U32)
            ),
            _ => format!("let {} = {list}.len();", self.bind(None, &Ty::Usize)),
        };
        Some(Node::statement(text, []))
    }
}
