//! Writes random kernels that are well typed, always end, and have no races.

mod calls;
mod expressions;
mod operations;
mod parallel;
mod scope;
mod statements;

use std::sync::LazyLock;

use fastrand::Rng;

use self::calls::Helper;
use self::operations::Operation;
use self::scope::{Access, Place, Scope};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

static TOTAL: LazyLock<Vec<Operation>> = LazyLock::new(|| operations::parse(operations::TOTAL));
static PARTIAL: LazyLock<Vec<Operation>> = LazyLock::new(|| operations::parse(operations::PARTIAL));

const PARAMETERS: &str = "n: usize, m: u32, d: i32, h: f32, flag: bool, \
    a: &[i32], b: &[u32], x: &mut [i32], y: &mut [u32], z: &mut [f32], cells: &mut [Cell]";

struct Generator {
    rng: Rng,
    scope: Scope,
    helpers: Vec<Helper>,
    names: u32,
    /// How many more statements to write.
    fuel: u32,
    /// The percentage of indices and operations that may panic.
    risk: u32,
    /// The percentage of operands that have statements or calls in them.
    effects: u32,
}

/// A `#[kernel] fn k`, after its helpers.
pub fn generate(seed: u64) -> Node {
    let mut rng = Rng::with_seed(seed);
    let (risk, effects) = (rng.pick(&[0, 0, 0, 3, 10]), rng.pick(&[3, 10, 25]));
    let mut generator =
        Generator { rng, scope: Scope::default(), helpers: Vec::new(), names: 0, fuel: 0, risk, effects };
    let mut items = Vec::from_iter((0..generator.rng.u32(..4)).map(|_| generator.helper()));
    items.push(generator.kernel());
    Node::list(items, "")
}

impl Generator {
    fn kernel(&mut self) -> Node {
        let values = [("n", Ty::Usize), ("m", Ty::U32), ("d", Ty::I32), ("h", Ty::F32), ("flag", Ty::Bool)];
        let inputs = [("a", Ty::I32), ("b", Ty::U32)];
        let outputs = [("x", Ty::I32), ("y", Ty::U32), ("z", Ty::F32), ("cells", Ty::Struct("Cell"))];
        let mut places = Vec::from(values.map(|(name, ty)| Place::variable(name, &ty, Access::Read)));
        places.extend(inputs.map(|(name, ty)| Place::slice(name, &ty, Access::Read)));
        places.extend(outputs.map(|(name, ty)| Place::slice(name, &ty, Access::Write)));
        // With few buffers in reach, more values stay on the host, and more accesses meet.
        let kept = self.rng.pick(&[40, 70, 100]);
        places.retain(|place| !place.is_indexed() || self.rng.percent(kept));
        self.scope = Scope { places, in_kernel: true, ..Scope::default() };
        self.fuel = self.rng.u32(8..30);

        let declarations = (0..self.rng.u32(1..5)).map(|_| self.declaration(1)).collect();
        let variables = self.scope.places.iter().filter(|it| it.is_writable() && !it.is_indexed()).take(3);
        let mut types = Vec::from_iter(variables.map(|place| place.ty.clone()));
        types.resize(3, Ty::U32);
        let result = self.rng.percent(80).then_some(Ty::Tuple(types));
        self.scope.jumps.push(("return".into(), result.clone()));
        let mut statements = vec![Node::list(declarations, "")];
        while self.fuel > 0 {
            statements.push(self.statement(3));
        }
        let mut arrow = String::new();
        if let Some(ty) = result {
            let parts = ty.parts().iter().map(|(_, part)| self.observed(part)).collect();
            statements.push(Node::frame("(@)\n", [Node::list(parts, ", ")]));
            arrow = format!("-> {ty} ");
        }
        Node::frame(format!("#[kernel]\nfn k({PARAMETERS}) {arrow}{{\n@}}\n"), [Node::list(statements, "")])
    }

    /// A variable that the kernel may have changed, if there is one of this type.
    fn observed(&mut self, ty: &Ty) -> Node {
        match self.place(|it| it.is_writable() && !it.is_indexed() && it.ty == *ty) {
            Some(place) => Node::value(ty, place.text, []),
            None => self.expression(ty, 1),
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// A random place that fits, more often a recent one.
    fn place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let places = Vec::from_iter(self.scope.places.iter().filter(|place| fits(place)));
        let last = places.len().checked_sub(1)?;
        Some(places[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone())
    }

    fn is_risky(&mut self) -> bool {
        self.rng.percent(self.risk)
    }
}
