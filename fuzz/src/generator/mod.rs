//! Writes random kernels that are well typed and always end, and whose answer is specified.
//!
//! There is no template for a pass. A loop decides how its iterations share each place (`sharing`), indices are made
//! of the counters in scope (`indices`), and any statement may stand anywhere that its scope allows. Products,
//! transposes, stencils and histograms come of that, and so do their near misses.

mod calls;
mod closures;
mod edges;
mod effects;
mod expressions;
mod features;
mod indices;
mod iterators;
mod long;
mod loops;
mod operations;
mod patterns;
mod ranges;
mod recurrences;
mod scope;
mod sharing;
mod signature;
mod sizes;
mod statements;
mod updates;
mod wild;
mod witness;

use fastrand::Rng;

use self::calls::Helper;
use self::features::{Feature, Features};
use self::scope::{Access, Extent, Place, Scope};
pub use self::signature::{Parameter, Source};
use self::sizes::{Needs, Size, Volume};
use crate::Choose;
use crate::case::{Run, Scale, Traits};
use crate::tree::Node;
use crate::types::Ty;

/// How often a loop's body may run: in a small run, a middling one, a large one, and one for the very largest versions,
/// which few kernels get.
const SMALL: usize = 150;
const MIDDLING: usize = 1_500;
const LARGE: usize = 20_000;
const LARGEST: usize = 650_000;

/// One seed in so many gives a recurrence.
const RECURRENCE_EVERY: u64 = 20;

/// Stands in a kernel's code for the list of its parameters.
pub const PARAMETERS: &str = "PARAMETERS";

/// A generated kernel, and what to launch it with.
#[derive(Clone)]
pub struct Kernel {
    pub seed: u64,
    /// A `#[kernel] fn k`, after its helpers.
    pub code: Node,
    pub parameters: Vec<Parameter>,
    pub traits: Traits,
    pub runs: Vec<Run>,
}

struct Generator {
    rng: Rng,
    features: Features,
    scope: Scope,
    helpers: Vec<Helper>,
    needs: Needs,
    traits: Traits,
    /// The scalars of this kernel, the likelier ones more than once.
    scalars: Vec<Ty>,
    /// The sizes that most of its nests run to, from the outermost, so that neighbouring loops can be fused.
    favourites: Vec<Size>,
    /// The variables that nothing has read yet.
    unread: Vec<String>,
    /// The last wild index, since accesses that are nearly alike make the close calls.
    last_wild: Option<wild::Index>,
    names: u32,
    /// How many more statements to write.
    fuel: u32,
    /// How many more parallel loops, and scalars to reduce. These decide how long a driver takes to compile.
    tasks: u32,
    reductions: u32,
    /// The percentage of operands that have statements or calls in them.
    effects: u32,
    has_long_body: bool,
    probes: usize,
}

pub fn generate(seed: u64) -> Kernel {
    let mut generator = Generator::new(seed);
    let mut items = Vec::new();
    let (parameters, body, result) = match seed % RECURRENCE_EVERY == RECURRENCE_EVERY - 1 {
        true => (
            recurrences::parameters(),
            generator.recurrence(),
            Some(Ty::U32),
        ),
        false => generator.mixture(&mut items),
    };

    let arrow = result.map_or_else(String::new, |ty| format!("-> {ty} "));
    let options = if generator.rng.percent(5) {
        "(precise)"
    } else {
        ""
    };
    items.push(Node::frame(
        format!("#[kernel{options}]\nfn k({PARAMETERS}) {arrow}{{\n@}}\n"),
        [body],
    ));
    let kernel = Kernel {
        seed,
        code: Node::list(items, "\n"),
        parameters,
        runs: generator.runs(),
        traits: generator.traits,
    };
    kernel.without_unused_parameters()
}

impl Kernel {
    pub fn without_unused_parameters(mut self) -> Kernel {
        let text = self.code.to_string();
        let words = Vec::from_iter(text.split(|letter: char| !letter.is_alphanumeric()));
        self.parameters
            .retain(|parameter| words.contains(&parameter.name));
        self
    }
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let features = Features::random(&mut rng);
        let traits = Traits {
            has_nan: features.has(Feature::Nan),
            may_outgrow_usize: features.has(Feature::WideUsize),
            pushes: Some(0),
            ..Traits::default()
        };
        Generator {
            scope: Scope::default(),
            helpers: Vec::new(),
            needs: Needs::default(),
            traits,
            scalars: scalars(&mut rng, &features),
            favourites: Vec::new(),
            unread: Vec::new(),
            last_wild: None,
            names: 0,
            fuel: 0,
            tasks: 0,
            reductions: rng.pick(&[0, 0, 1, 2, 3]),
            effects: if features.is_plain {
                0
            } else {
                rng.pick(&[3, 8, 20])
            },
            has_long_body: false,
            probes: 0,
            features,
            rng,
        }
    }

    /// A kernel of the features that were drawn: its parameters, body and result. What it needs besides goes to `items`.
    fn mixture(&mut self, items: &mut Vec<Node>) -> (Vec<Parameter>, Node, Option<Ty>) {
        if self.features.has(Feature::Calls) {
            items.extend((0..self.rng.u32(..3)).map(|_| self.helper()));
        }
        let parameters = self.parameters();
        self.scope = Scope {
            places: parameters.iter().filter_map(Parameter::place).collect(),
            sinks: parameters.iter().filter_map(Parameter::sink).collect(),
            in_kernel: true,
            ..Scope::default()
        };
        items.extend(
            self.chance(Feature::Tables, 60)
                .then(|| self.constant_table()),
        );
        let (body, result) = self.body();
        (parameters, body, result)
    }

    /// The kernel's statements, and the type of its result.
    fn body(&mut self) -> (Node, Option<Ty>) {
        self.favourites = self.new_plan();
        self.tasks = self.rng.pick(&[1, 1, 1, 1, 2, 2, 3]);
        if self.features.has(Feature::Pipelines) {
            self.favourites.truncate(1);
            self.tasks = self.rng.u32(2..5);
        }
        self.fuel = 2;
        let mut statements = vec![self.new_witness()];
        let witness = self.scope.witness.clone().unwrap_or_default();
        statements.extend(
            (0..self.rng.u32(..if self.features.is_bare { 2 } else { 3 }))
                .map(|_| self.declaration(1)),
        );
        let observed = self
            .place(|place| place.is_writable() && !place.is_indexed())
            .map_or(Ty::U32, |place| place.ty);
        let result = Ty::Tuple(vec![Ty::U32, observed.clone()]);
        let result = self.rng.percent(75).then_some(result);
        if result.is_none() || self.features.is_plain {
            self.scope.witness = None;
        }
        self.scope.jumps.push(("return".into(), result.clone()));
        statements.extend(self.chance(Feature::Scratch, 100).then(|| self.scratch()));

        loop {
            self.fuel = match self.features.is_plain {
                true if self.features.is_bare => 0,
                true => self.rng.pick(&[0, 0, 0, 1, 2]),
                false => self.rng.u32(1..4),
            };
            while self.fuel > 0 {
                statements.push(self.statement(3));
            }
            if self.tasks == 0 {
                break;
            }
            statements.extend(self.prelude());
            self.fuel = 3;
            statements.push(self.task(3));
        }

        if result.is_some() {
            self.scope.witness = Some(witness.clone());
            let mut variables = self.scope.places.clone();
            variables.retain(|place| place.root.ends_with(char::is_numeric));
            statements.push(self.witnesses(&variables));
            let value = self.expression(&observed, 0);
            statements.push(Node::frame(format!("({witness}, @)\n"), [value]));
        }
        (Node::list(statements, ""), result)
    }

    fn constant_table(&mut self) -> Node {
        let ty = self.number();
        let entries = Vec::from_iter((0..64).map(|_| ty.literal(&mut self.rng))).join(", ");
        let extent = Extent::Exactly(vec![Size::constant(64)]);
        let table = Place::slice("TABLE", &ty, Access::Read, extent);
        self.scope.places.push(table);
        Node::statement(
            format!("#[device]\nconst TABLE: [{ty}; 64] = [{entries}];"),
            [],
        )
    }

    fn runs(&mut self) -> Vec<Run> {
        let (needs, rng) = (&self.needs, &mut self.rng);
        // Whether a guard holds, or two iterations meet, shows only at a few of the small sizes.
        let tiny = 1 + 25 * self.probes + if self.traits.may_conflict { 40 } else { 0 };
        let mut runs = Vec::from_iter((0..tiny).map(|_| needs.tiny_run(rng)));
        if !needs.relies_on_strides {
            let count = if self.traits.may_conflict { 20 } else { 5 };
            runs.extend((0..count).map(|which| needs.degenerate_run(rng, which)));
        }
        runs.extend([SMALL, MIDDLING].map(|budget| needs.run(rng, budget)));
        for run in runs.iter_mut().filter(|run| needs.cost(run) > 2 * SMALL) {
            run.scale = Scale::Middling;
        }
        let budget = if self.features.is_bare && rng.percent(4) {
            LARGEST
        } else {
            LARGE
        };
        runs.push(Run {
            scale: Scale::Large,
            ..needs.run(rng, budget)
        });
        runs
    }

    /// Whether the kernel has the feature, and uses it this time.
    fn chance(&mut self, feature: Feature, percent: u32) -> bool {
        self.features.has(feature) && self.rng.percent(percent)
    }

    fn is_risky(&mut self) -> bool {
        let is_risky = self.chance(Feature::Risks, 5);
        self.traits.may_outgrow_usize |= is_risky;
        is_risky
    }

    fn ty(&mut self, depth: u32) -> Ty {
        match self.features.has(Feature::Compounds) {
            true => Ty::random(&mut self.rng, &self.scalars, depth),
            false => self.scalar(),
        }
    }

    fn scalar(&mut self) -> Ty {
        self.rng.pick(&self.scalars)
    }

    fn scalar_that(&mut self, fits: impl Fn(&Ty) -> bool) -> Ty {
        let fitting = Vec::from_iter(self.scalars.iter().filter(|ty| fits(ty)));
        self.rng.pick(&fitting).clone()
    }

    fn integer(&mut self) -> Ty {
        self.scalar_that(Ty::is_integer)
    }

    /// A scalar that a buffer can hold.
    fn number(&mut self) -> Ty {
        self.scalar_that(|ty| !matches!(ty, Ty::Bool | Ty::Usize))
    }

    /// Takes a reduction of this type out of what is left, if that is enough.
    fn afford_reduction(&mut self, ty: &Ty) -> bool {
        let left = self.reductions.checked_sub(ty.parts().len().max(1) as u32);
        left.inspect(|left| self.reductions = *left).is_some()
    }

    /// Notes that the code from here to the end of the scope runs so many times.
    fn repeat(&mut self, count: Volume) {
        self.scope.volume = self.scope.volume * count;
        self.needs.work.push(self.scope.volume);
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
}

/// Few types in each kernel, so that they meet often.
fn scalars(rng: &mut Rng, features: &Features) -> Vec<Ty> {
    let mut scalars = vec![Ty::U32, Ty::Usize];
    if features.is_plain {
        let usual = [
            Ty::U32,
            Ty::U32,
            Ty::I32,
            Ty::F32,
            Ty::F32,
            Ty::Integer("u8"),
        ];
        let main = match rng.u32(..10) {
            _ if features.has(Feature::Nan) => Ty::F32,
            _ if features.has(Feature::OldValues) || features.has(Feature::WideUsize) => Ty::U32,
            0 => rng.pick(&Ty::other_widths()),
            _ => rng.pick(&usual),
        };
        scalars.extend(vec![main; 16]);
    } else {
        scalars.extend([Ty::Bool, Ty::I32, Ty::I32, Ty::U32, Ty::F32]);
        for _ in 0..rng.pick(&[0, 0, 1, 2, 2, 3]) {
            scalars.extend(vec![rng.pick(&Ty::other_widths()); 3]);
        }
    }
    if features.has(Feature::WideUsize) {
        scalars.extend(vec![Ty::Usize; scalars.len()]);
    }
    scalars
}
