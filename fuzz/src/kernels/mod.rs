//! Writes random kernels that are well typed, always end, and have no races.

mod calls;
mod closures;
mod expressions;
mod iterators;
mod operations;
mod parallel;
mod patterns;
mod scope;
mod signature;
mod statements;
mod witness;

use std::sync::LazyLock;

use fastrand::Rng;

use self::calls::Helper;
use self::operations::Operation;
use self::scope::{Place, Scope};
use self::signature::Signature;
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

static TOTAL: LazyLock<Vec<Operation>> = LazyLock::new(|| operations::parse(operations::TOTAL));
static PARTIAL: LazyLock<Vec<Operation>> = LazyLock::new(|| operations::parse(operations::PARTIAL));

struct Generator {
    rng: Rng,
    scope: Scope,
    helpers: Vec<Helper>,
    /// The scalars of this kernel, the likelier ones more than once.
    scalars: Vec<Ty>,
    names: u32,
    /// How many more statements to write.
    fuel: u32,
    /// How many more parallel loops, and scalars to reduce. These decide how long a driver takes to compile.
    tasks: u32,
    reductions: u32,
    /// The percentage of indices and operations that may panic.
    risk: u32,
    /// The percentage of operands that have statements or calls in them.
    effects: u32,
}

/// A `#[kernel] fn k`, between its helpers and the function that checks it.
pub fn generate(seed: u64) -> Node {
    let mut rng = Rng::with_seed(seed);
    // Few widths in each kernel, so that they meet often.
    let mut scalars = vec![
        Ty::Bool,
        Ty::I32,
        Ty::I32,
        Ty::U32,
        Ty::U32,
        Ty::Usize,
        Ty::F32,
    ];
    for _ in 0..rng.pick(&[0, 0, 1, 2, 2, 3]) {
        scalars.extend(vec![rng.pick(&Ty::other_widths()); 3]);
    }
    let mut generator = Generator {
        scope: Scope::default(),
        helpers: Vec::new(),
        scalars,
        names: 0,
        fuel: 0,
        tasks: 0,
        reductions: rng.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 1, 3]),
        risk: rng.pick(&[0, 0, 0, 0, 3, 8]),
        effects: rng.pick(&[3, 8, 20]),
        rng,
    };
    let mut items = Vec::from_iter((0..generator.rng.u32(..3)).map(|_| generator.helper()));
    let signature = Signature::random(&mut generator);
    items.extend([
        generator.kernel(&signature),
        Node::text(signature.check(seed)),
    ]);
    Node::list(items, "\n")
}

impl Generator {
    fn kernel(&mut self, signature: &Signature) -> Node {
        self.scope = Scope {
            places: signature.places(),
            in_kernel: true,
            ..Scope::default()
        };
        (self.fuel, self.tasks) = (self.rng.u32(5..14), self.rng.pick(&[1, 1, 1, 2, 2, 3]));

        let mut statements = vec![self.new_witness()];
        statements.extend((0..self.rng.u32(1..4)).map(|_| self.declaration(1)));
        let observed = self
            .place(|it| it.is_writable() && !it.is_indexed())
            .map_or(Ty::U32, |place| place.ty);
        let result = self
            .rng
            .percent(85)
            .then_some(Ty::Tuple(vec![Ty::U32, observed]));
        let witness = self.scope.witness.clone().filter(|_| result.is_some());
        self.scope.witness.clone_from(&witness);
        self.scope.jumps.push(("return".into(), result.clone()));
        statements.extend(self.rng.percent(15).then(|| self.scratch()));
        while self.fuel > 0 {
            statements.push(self.statement(3));
        }
        let mut arrow = String::new();
        if let (Some(ty), Some(witness)) = (result, witness) {
            let variables = Vec::from_iter(
                self.scope
                    .places
                    .iter()
                    .filter(|it| it.root.starts_with(['v', 's']))
                    .cloned(),
            );
            statements.push(self.witnesses(&variables));
            statements.push(Node::frame(
                format!("({witness}, @)\n"),
                [self.expression(&ty.parts()[1].1, 0)],
            ));
            arrow = format!("-> {ty} ");
        }
        let head = format!("#[kernel]\nfn k({}) {arrow}", signature.parameters());
        Node::frame(head + "{\n@}\n", [Node::list(statements, "")])
    }

    fn ty(&mut self, depth: u32) -> Ty {
        Ty::random(&mut self.rng, &self.scalars, depth)
    }

    fn scalar(&mut self) -> Ty {
        self.rng.pick(&self.scalars)
    }

    fn integer(&mut self) -> Ty {
        self.rng.pick(&Vec::from_iter(
            self.scalars.iter().filter(|it| it.is_integer()).cloned(),
        ))
    }

    /// Takes a reduction of this type out of what is left, if that is enough.
    fn afford_reduction(&mut self, ty: &Ty) -> bool {
        let left = self.reductions.checked_sub(ty.parts().len().max(1) as u32);
        left.inspect(|left| self.reductions = *left).is_some()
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
