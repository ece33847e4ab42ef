//! Checks what every pass may assume: definitions come before uses, jumps have targets, types agree, and all that a
//! program holds belongs to its [`Form`].

mod host;
mod nests;
#[cfg(test)]
mod tests;

use self::host::Device;
use super::nesting::Gauge;
use super::{Form, Kind, Label, Op, Plan, Program, Root, Statement, Value, Var};
use crate::hash::HashSet;
use crate::target::NESTING;
use crate::types::Ty;

/// Verifies a kernel before it is lowered. `Err` names the first fault.
pub fn verify_kernel(program: &Program, form: Form, plan: Option<&Plan>) -> Result<(), String> {
    let body = plan.map_or(&program.body, |plan| &plan.host);
    let mut verifier = Verifier {
        device: plan.map(Device::of),
        ..Verifier::new(program, form)
    };
    verifier.block(body, &[])?;
    if form >= Form::Parallel {
        nests::verify(body, &mut Vec::new())?;
    }
    Verifier::new(program, form).functions(0..program.functions.len())
}

/// Verifies the entry point of a shader, in which the values `given` are defined, and the functions that it calls.
pub fn verify_shader(
    program: &Program,
    entry: &[Statement],
    given: &[Value],
) -> Result<(), String> {
    let mut verifier = Verifier::new(program, Form::Lowered);
    verifier.block(entry, given)?;
    verifier.functions(program.functions_of(entry))?;
    let is_algorithm = |kind: &Kind| {
        kind.is_check() || kind.is_print() || kind.is_parallel() || matches!(kind, Kind::Reduce(..))
    };
    ensure(
        !program.reaches(entry, is_algorithm),
        "a statement is left that no shading language has",
    )?;
    match Gauge::check(program, entry, NESTING) {
        Ok(_) => Ok(()),
        Err(span) => Err(format!(
            "control flow nests too deeply for a driver (line {})",
            span.line()
        )),
    }
}

struct Verifier<'a> {
    program: &'a Program,
    form: Form,
    /// If this is the host's code.
    device: Option<Device<'a>>,
    /// The values in scope that were looked at.
    sound: HashSet<Value>,
    vars: Vec<Var>,
    labels: Vec<Label>,
}

/// Adds the line of the innermost statement that holds a fault.
fn located(fault: String, statement: &Statement) -> String {
    if fault.contains(" (line ") {
        fault
    } else {
        format!("{fault} (line {})", statement.span.line())
    }
}

fn ensure(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

impl<'a> Verifier<'a> {
    fn new(program: &'a Program, form: Form) -> Verifier<'a> {
        Verifier {
            program,
            form,
            device: None,
            sound: HashSet::default(),
            vars: Vec::new(),
            labels: Vec::new(),
        }
    }

    fn functions(&mut self, indices: impl IntoIterator<Item = usize>) -> Result<(), String> {
        indices.into_iter().try_for_each(|index| {
            let function = &self.program.functions[index];
            self.vars.clone_from(&function.captures);
            self.block(&function.body, &function.params)
        })
    }

    fn block(&mut self, block: &[Statement], given: &[Value]) -> Result<(), String> {
        let mut entered = given.to_vec();
        let vars = self.vars.len();
        self.sound.extend(given);
        for statement in block {
            self.statement(&statement.kind, &mut entered)
                .map_err(|fault| located(fault, statement))?;
        }
        entered
            .iter()
            .for_each(|value| _ = self.sound.remove(value));
        self.vars.truncate(vars);

        Ok(())
    }

    fn statement(&mut self, kind: &Kind, entered: &mut Vec<Value>) -> Result<(), String> {
        let program = self.program;
        let values = &program.values;
        ensure(
            self.form.admits(kind),
            "a statement stands before or after its time",
        )?;
        if self.host_statement(kind, entered)? {
            return Ok(());
        }
        let named = if let Kind::Let(value) = kind {
            Some(*value)
        } else {
            None
        };
        for value in values.reachable(kind.operands().into_iter().chain(named), |value| {
            self.sound.contains(&value)
        }) {
            if self.sound.insert(value) {
                ensure(
                    !values[value].is_bound(),
                    "a value is used outside its definition's scope",
                )?;
                let op = &values[value].op;
                if !self.is_well_typed(value) {
                    return Err(format!("{op:?} is ill-typed"));
                } else if !self.form.admits_op(op) && !matches!(kind, Kind::Let(_)) {
                    return Err(format!("{op:?} stands before or after its time"));
                }
                entered.push(value);
            }
        }
        if let Some(Root::Var(var)) = kind.place().map(|place| place.root) {
            ensure(
                self.vars.contains(&var)
                    || program.vars[var.0].is_shared
                    || program.vars[var.0].is_global,
                "a variable is used outside its scope",
            )?;
        }
        let holds = match kind {
            Kind::Load(value, place)
            | Kind::Store(place, value)
            | Kind::Atomic { place, value, .. } => {
                matches!(place.root, Root::Words(_)) || program.type_of(place) == values[*value].ty
            }
            Kind::Check(condition, _) | Kind::If(condition, ..) => {
                values[*condition].ty == Ty::BOOL
            }
            Kind::For(repeat) => {
                values[repeat.count].ty == Ty::USIZE && values[repeat.counter].ty == Ty::USIZE
            }
            Kind::Call {
                function,
                arguments,
                ..
            } => {
                let ty = |value: &Value| &values[*value].ty;
                program.functions[*function]
                    .params
                    .iter()
                    .map(ty)
                    .eq(arguments.iter().map(ty))
            }
            Kind::Break(label) | Kind::Continue(label) => self.labels.contains(label),
            Kind::Declare(var) => {
                self.vars.push(*var);
                true
            }
            _ => true,
        };
        ensure(holds, "a statement is ill-typed or has no target")?;

        let counter = if let Kind::For(repeat) | Kind::Strided(repeat, _) = kind {
            Some(repeat.counter)
        } else {
            None
        };
        let labels = self.labels.len();
        self.labels.extend(kind.label());
        let mut on_device = Vec::new();
        for inner in kind.blocks() {
            let known = self
                .device
                .as_ref()
                .map_or(0, |device| device.defined.len());
            self.block(inner, counter.as_slice())?;
            on_device.extend(
                self.device
                    .as_mut()
                    .map(|device| device.defined.split_off(known)),
            );
        }
        // The tasks of both branches may define one value.
        if let (Some(device), [then, otherwise]) = (&mut self.device, &on_device[..]) {
            device
                .defined
                .extend(then.iter().filter(|value| otherwise.contains(value)));
        }
        self.labels.truncate(labels);
        for value in kind
            .bound()
            .into_iter()
            .filter(|value| Some(*value) != counter)
        {
            ensure(self.sound.insert(value), "a value is defined twice")?;
            entered.push(value);
        }
        Ok(())
    }

    fn is_well_typed(&self, value: Value) -> bool {
        let values = &self.program.values;
        let node = &values[value];
        let types: Vec<_> = node
            .operands
            .iter()
            .map(|operand| &values[*operand].ty)
            .collect();
        node.ty.is_data()
            && match (&node.op, types.as_slice()) {
                (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem, [a, b])
                    if node.ty.lane() == Ty::F32.lane() =>
                {
                    a.lane() == b.lane() && (**a == node.ty || **b == node.ty)
                }
                (
                    Op::Add
                    | Op::Sub
                    | Op::Mul
                    | Op::Div
                    | Op::Rem
                    | Op::And
                    | Op::Or
                    | Op::Xor
                    | Op::Min
                    | Op::Max,
                    _,
                )
                | (Op::Neg | Op::Not | Op::DivCeil, _) => types.iter().all(|ty| **ty == node.ty),
                (Op::Shl | Op::Shr, [a, b]) => **a == node.ty && **b == Ty::U32,
                (
                    Op::Eq | Op::Lt | Op::Le | Op::SumFits | Op::ProductFits | Op::Count { .. },
                    [a, b],
                ) => a == b && a.as_scalar().is_some(),
                (Op::Cast, [a]) => a.as_scalar().and(node.ty.as_scalar()).is_some(),
                (Op::Select, [condition, a, b]) => {
                    **condition == Ty::BOOL && **a == node.ty && a == b
                }
                (Op::Compose, parts) => node.ty.parts().eq(parts.iter().copied().cloned()),
                (Op::Part(index), [whole]) => whole.part(*index) == node.ty,
                (Op::Index, [whole, index]) => whole.part(0) == node.ty && **index == Ty::USIZE,
                _ => true,
            }
    }
}
