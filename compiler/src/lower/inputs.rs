//! What a task takes from outside: uniforms for what the host knows, and the state buffer for what other tasks left.
//!
//! ```text
//! store a[i] = x * (w + 1)   =>   store a[i] = x * uniforms[2]
//! ```
//!
//! Expressions are pure and cannot fail, so the host may compute any that depends on the arguments alone.

use super::{Lowering, TWO_WORD};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashSet;
use crate::ir::{self, Block, Kind, Op, Space, Statement, Substitution, Value};
use crate::target;
use crate::types::Ty;

pub struct Inputs {
    pub uniforms: Vec<Value>,
    /// Whether it reads what another task computed.
    pub imports: bool,
}

impl Lowering<'_> {
    /// Replaces every value from outside, in the body and in `extent`, with a read. `given` are the task's own.
    pub(super) fn inputs(
        &mut self,
        body: &mut Block,
        extent: &mut Value,
        given: &[Value],
        span: Span,
    ) -> Result<Inputs> {
        let mut own = HashSet::from_iter(given.iter().copied());
        let mut roots = vec![*extent];
        ir::visit(body, &mut |Statement { kind, .. }| {
            own.extend(kind.bound());
            roots.extend(kind.operands());
        });
        self.placement.add(own.iter().copied());
        // If the results of the host's arithmetic are too many, the shader gets the operands and does it itself.
        let fitting = [true, false].into_iter().find_map(|precompute| {
            let (used, outside) = self.frontier(&roots, &own, precompute);
            (self.uniform_words(&outside) <= target::UNIFORM_WORDS).then_some((used, outside))
        });
        let Some((used, outside)) = fitting else {
            let message = format!(
                "this code needs more than {} scalars of the arguments",
                target::UNIFORM_WORDS - TWO_WORD - 1
            );
            return Err(Diagnostic::new(
                span,
                message,
                "put large arrays in a buffer, and take it as a slice",
            ));
        };

        let state = self.state;
        let values = &mut self.program.values;
        let mut uniforms = vec![values.op(Op::KernelId, Ty::U32, &[]), values.word(2)];
        let mut next_word = TWO_WORD + 1;
        let mut replacements = Substitution::default();
        for &value in &outside {
            let (space, word) = match state.slots.get(&value) {
                Some(&word) => (Space::State, word),
                None => {
                    uniforms.push(value);
                    let size = self.program.values[value].ty.words();
                    next_word += size;
                    (Space::Uniforms, next_word - size)
                }
            };
            replacements.insert(value, self.read(space, word, Some(value)));
        }
        ir::rewrite(body, &mut |statement, block| match statement.kind {
            Kind::Let(value) if used.binary_search(&value).is_err() => {}
            _ => block.push(statement),
        });
        self.program.values.substitute_in(body, &mut replacements);
        *extent = self.program.values.substitute(*extent, &mut replacements);
        Ok(Inputs {
            uniforms,
            imports: outside.iter().any(|value| state.slots.contains_key(value)),
        })
    }

    /// The values that the task uses, and those among them that it does not compute. Both are sorted.
    fn frontier(
        &mut self,
        roots: &[Value],
        own: &HashSet<Value>,
        precompute: bool,
    ) -> (Vec<Value>, Vec<Value>) {
        let values = &self.program.values;
        let mut is_outside = |value: Value| {
            let from_host =
                !values.is_constant(value) && !self.placement.is_on_device(values, value);
            (from_host && (precompute || values[value].operands.is_empty()))
                || (values[value].is_bound() && !own.contains(&value))
        };
        let used = values.reachable(roots.iter().copied(), &mut is_outside);
        let outside = used
            .iter()
            .copied()
            .filter(|value| is_outside(*value))
            .collect();
        (used, outside)
    }

    fn uniform_words(&self, outside: &[Value]) -> u32 {
        let from_host = outside
            .iter()
            .filter(|value| !self.state.slots.contains_key(value));
        from_host
            .map(|value| self.program.values[*value].ty.words())
            .fold(TWO_WORD + 1, u32::saturating_add)
    }

    pub(super) fn read(&mut self, space: Space, word: u32, standing_for: Option<Value>) -> Value {
        let values = &mut self.program.values;
        let address = values.usize(word);
        let ty = standing_for.map_or(Ty::U32, |original| values[original].ty.clone());
        let read = values.op(Op::Read(space, standing_for), ty, &[address]);
        if let Some(original) = standing_for {
            values.copy_name(original, read);
        }
        read
    }
}
