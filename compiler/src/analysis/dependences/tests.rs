//! Holds the dependence test to brute force: on random nests, every two iterations that meet have an edge between them.

use super::{Dependence, Dependences, Edge, Mode};
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::{at, only_if};
use crate::ir::{Block, For, Kind, Op, Place, Poly, Program, Root, Value, evaluate};
use crate::testing::Stages;
use crate::types::{Scalar, Ty};

/// `for i in 0..rows { for j in 0..columns { accesses } }`
struct Nest {
    program: Program,
    random: fastrand::Rng,
    /// The type in which indices are computed.
    scalar: Scalar,
    arguments: [Value; 3],
    counters: [Value; 2],
    counts: [Value; 2],
    /// The guard and the index of each access.
    accesses: Vec<(Value, Value)>,
}

impl Nest {
    fn new(seed: u64) -> (Nest, For) {
        let mut program = Program::new();
        let mut random = fastrand::Rng::with_seed(seed);
        let arguments = [0, 1, 2].map(|word| program.values.op(Op::Argument(word), Ty::USIZE, &[]));
        let counters = [(); 2].map(|()| program.values.bind(Ty::USIZE));
        let columns = [
            arguments[1],
            arguments[1],
            counters[0],
            program.values.usize(3),
        ];
        let mut nest = Nest {
            scalar: [Scalar::Usize, Scalar::Usize, Scalar::U32, Scalar::I32][random.usize(..4)],
            counts: [arguments[0], columns[random.usize(..4)]],
            program,
            random,
            arguments,
            counters,
            accesses: Vec::new(),
        };
        let body = nest.body();
        let inner = nest.level(1, body);
        let outer = nest.level(0, vec![Kind::For(inner).at(span())]);
        (nest, outer)
    }

    fn level(&mut self, depth: usize, body: Block) -> For {
        For {
            label: self.program.new_label(),
            counter: self.counters[depth],
            count: self.counts[depth],
            body,
            parallel: None,
        }
    }

    /// Most accesses share a base, so that they form families and are often apart.
    fn body(&mut self) -> Block {
        let buffer = Place::from(Root::Buffer(self.program.new_buffer("x", Ty::U32, false)));
        let sink = self.program.new_var("sink", Ty::U32);
        let mut body = vec![Kind::Declare(sink).at(span())];
        let mut base = self.index();
        for position in 0..self.random.usize(1..6) {
            if self.random.usize(..4) == 0 {
                base = self.index();
            }
            let offset = self.constant(0..4);
            let index = self.program.values.binary(Op::Add, base, offset);
            let index = self.program.values.cast(index, Scalar::Usize);
            let mut access = Vec::new();
            if position == 0 || self.random.bool() {
                let stored = self.program.values.cast(self.counters[0], Scalar::U32);
                access.push(Kind::Store(at(&buffer, index), stored).at(span()));
            } else {
                let loaded = self.program.load(at(&buffer, index), span(), &mut access);
                access.push(Kind::Store(sink.into(), loaded).at(span()));
            }
            let mut guard = self.program.values.bool(true);
            if self.random.usize(..4) == 0 {
                let [lesser, greater] = [self.leaf(), self.leaf()];
                guard = self.program.values.test(Op::Lt, lesser, greater);
                access = vec![only_if(guard, access, span())];
            }
            self.accesses.push((guard, index));
            body.extend(access);
        }
        body
    }

    fn index(&mut self) -> Value {
        let [row, column] = self
            .counters
            .map(|counter| self.program.values.cast(counter, self.scalar));
        let [first, second] = [self.size(), self.size()];
        let program = &mut self.program;
        match self.random.usize(..12) {
            0 => program.affine(row, first, column),
            1 => program.affine(column, first, row),
            2 => program.apply(Op::Mul, row, first),
            3 => {
                let cell = program.affine(row, first, column);
                program.apply(Op::Mul, cell, second)
            }
            4 => {
                let [quotient, remainder] = program.div_rem(row, first);
                program.affine(quotient, second, remainder)
            }
            5 => {
                let part = program.apply(Op::Div, column, second);
                program.affine(row, first, part)
            }
            8 => {
                let last = program.apply(Op::Add, first, second);
                program.apply(Op::Sub, last, row)
            }
            9 => row,
            7 => program.affine(second, first, row),
            6 => {
                let within = self.expression(1);
                self.program.affine(row, first, within)
            }
            _ => self.expression(3),
        }
    }

    fn expression(&mut self, depth: u32) -> Value {
        if depth == 0 {
            return self.leaf();
        }
        let ops = [
            Op::Add,
            Op::Add,
            Op::Mul,
            Op::Sub,
            Op::Div,
            Op::Rem,
            Op::Min,
            Op::Max,
            Op::And,
        ];
        let op = ops[self.random.usize(..ops.len())].clone();
        let shallower = self.random.u32(..depth);
        let [left, right] = [depth - 1, shallower].map(|depth| self.expression(depth));
        self.program.values.binary(op, left, right)
    }

    fn leaf(&mut self) -> Value {
        match self.random.usize(..4) {
            level @ 0..2 => self.program.values.cast(self.counters[level], self.scalar),
            _ => self.size(),
        }
    }

    fn size(&mut self) -> Value {
        match self.random.usize(..4) {
            argument @ 1..3 => self
                .program
                .values
                .cast(self.arguments[argument], self.scalar),
            _ => self.constant(1..9),
        }
    }

    fn constant(&mut self, range: std::ops::Range<u32>) -> Value {
        self.program
            .values
            .number(self.scalar, self.random.u32(range))
    }

    /// `None` where a check would have panicked.
    fn number(&self, value: Value, known: &[(Value, u64)]) -> Option<i128> {
        let values = &self.program.values;
        let node = &values[value];
        let scalar = node.ty.as_scalar()?;
        let given = known
            .iter()
            .find(|(leaf, _)| *leaf == value)
            .map(|(_, bits)| *bits);
        if let Some(bits) = given.or(values.bits(value)) {
            return Some(scalar.integer(bits));
        }
        let from = values[node.operands[0]].ty.as_scalar()?;
        let operands = node
            .operands
            .iter()
            .map(|operand| self.number(*operand, known));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let exact = match node.op {
            Op::Add => operands[0] + operands[1],
            Op::Sub => operands[0] - operands[1],
            Op::Mul => operands[0] * operands[1],
            _ => 0,
        };
        let bits = Vec::from_iter(operands.iter().map(|number| from.wrap(*number)));
        let result = evaluate(&node.op, from, scalar, &bits)?;
        (scalar != Scalar::Usize || u32::try_from(exact).is_ok()).then(|| scalar.integer(result))
    }

    /// The access, the iteration and the element of everything that a call touches.
    fn touches(&self, arguments: &[(Value, u64)]) -> Option<Vec<(usize, [i128; 2], i128)>> {
        let mut touches = Vec::new();
        for row in 0..self.number(self.counts[0], arguments)? {
            let in_row = [arguments, &[(self.counters[0], row as u64)]].concat();
            for column in 0..self.number(self.counts[1], &in_row)? {
                let known = [&in_row[..], &[(self.counters[1], column as u64)]].concat();
                for (access, &(guard, index)) in self.accesses.iter().enumerate() {
                    if self.number(guard, &known)? == 1 {
                        touches.push((access, [row, column], self.number(index, &known)?));
                    }
                }
            }
        }
        Some(touches)
    }

    fn is_removed(&self, edge: &Edge, arguments: &[(Value, u64)]) -> bool {
        let holds = |claim: &Poly| {
            let term = |(atoms, factor): (Vec<Value>, i128)| {
                let mut numbers = atoms.iter().map(|atom| self.number(*atom, arguments));
                numbers.try_fold(factor, |product, number| Some(product * number?))
            };
            claim.terms().map(term).sum::<Option<i128>>() >= Some(0)
        };
        edge.unless.as_ref().is_some_and(|requirements| {
            requirements.iter().all(|requirement| {
                let mut alternatives = requirement.condition.alternatives().iter();
                alternatives.any(|claims| claims.iter().all(holds))
            })
        })
    }
}

fn span() -> Span {
    proc_macro2::Span::call_site().into()
}

#[test]
fn iterations_that_meet_have_an_edge() {
    // How many calls were found free of dependences: for all arguments, and for these.
    let (mut proved, mut allowed) = (0, 0);
    for seed in 0..700 {
        let (mut nest, outer) = Nest::new(seed);
        let levels = nest.random.usize(1..=2);
        let sizes = Vec::from_iter((0..12).map(|_| {
            // The last is large enough for 32-bit indices to wrap.
            let stride = [0, 1, 2, 3, 4, 5, 8, 12, 1 << 31][nest.random.usize(..9)];
            [nest.random.u64(2..8), nest.random.u64(1..6), stride]
        }));
        let dependences = Dependences::of(&nest.program, &outer, &Facts::default());
        assert_eq!(dependences.accesses.len(), nest.accesses.len());
        let edges = Vec::from_iter(dependences.carried(&nest.counters[1..levels]));
        for sizes in sizes {
            let arguments = Vec::from_iter(nest.arguments.into_iter().zip(sizes));
            let Some(touches) = nest.touches(&arguments) else {
                continue;
            };
            let live = Vec::from_iter(
                edges
                    .iter()
                    .filter(|edge| !nest.is_removed(edge, &arguments)),
            );
            proved += usize::from(edges.is_empty());
            allowed += usize::from(live.is_empty() && !edges.is_empty());

            let mut by_element = HashMap::<_, Vec<_>>::default();
            for (access, iteration, element) in touches {
                by_element
                    .entry(element)
                    .or_default()
                    .push((access, iteration));
            }
            for meeting in by_element.values() {
                let writes = meeting
                    .iter()
                    .filter(|(access, _)| dependences.accesses[*access].mode != Mode::Read);
                for (&(write, when), &(other, then)) in
                    writes.flat_map(|write| meeting.iter().map(move |other| (write, other)))
                {
                    let distances = [0, 1].map(|level| then[level] - when[level]);
                    let kind = match dependences.accesses[other].mode {
                        Mode::Read if then > when => Dependence::Flow,
                        Mode::Read => Dependence::Anti,
                        _ => Dependence::Output,
                    };
                    let covers = |edge: &&Edge| {
                        let joins = |from: usize, to: usize, sign: i128| {
                            let mut both = edge.distances.iter().zip(distances);
                            edge.writes.contains(&from)
                                && edge.others.contains(&to)
                                && both.all(|(known, real)| {
                                    known.is_none_or(|known| known == sign * real)
                                })
                        };
                        edge.kind == kind && (joins(write, other, 1) || joins(other, write, -1))
                    };
                    assert!(
                        when[..levels] == then[..levels] || live.iter().any(covers),
                        "seed {seed}, sizes {sizes:?}: access {write} at {when:?} meets {other} at {then:?}"
                    );
                }
            }
        }
    }
    assert!(
        proved > 400 && allowed > 400,
        "only {proved} and {allowed} calls were found independent"
    );
}

#[test]
fn accesses_that_meet_in_one_iteration_have_an_edge() {
    let mut apart = 0;
    for seed in 0..400 {
        let (nest, outer) = Nest::new(seed);
        let mut facts = Facts::default();
        facts.enter_loop(&nest.program.values, &outer);
        let inner = outer.inner_loop().unwrap();
        let dependences = Dependences::in_one_iteration(&nest.program, inner, &facts);
        let edges = Vec::from_iter(dependences.edges());
        assert!(edges.iter().all(|edge| edge.carrier.is_none()));
        apart += usize::from(edges.is_empty() && nest.accesses.len() > 1);
        for sizes in [[4, 5, 5], [6, 3, 0], [5, 2, 1], [3, 4, 1 << 31]] {
            let arguments = Vec::from_iter(nest.arguments.into_iter().zip(sizes));
            let touches = nest.touches(&arguments).unwrap_or_default();
            for iteration in touches.chunk_by(|a, b| a.1 == b.1) {
                for (position, &(first, _, element)) in iteration.iter().enumerate() {
                    let meeting = iteration[position + 1..].iter();
                    for &(second, ..) in meeting.filter(|later| later.2 == element) {
                        let reads = |access: usize| dependences.accesses[access].mode == Mode::Read;
                        let kind = match [first, second].map(reads) {
                            [true, true] => continue,
                            [true, false] => Dependence::Anti,
                            [false, true] => Dependence::Flow,
                            [false, false] => Dependence::Output,
                        };
                        let covers = |edge: &Edge| {
                            let has = |access| edge.accesses().any(|own| own == access);
                            edge.kind == kind && has(first) && has(second)
                        };
                        assert!(edges.iter().any(covers), "seed {seed}, sizes {sizes:?}");
                    }
                }
            }
        }
    }
    assert!(apart > 20, "only {apart} bodies were found free of edges");
}

/// The kind and the distance of each edge of a kernel's first parallel loop, and whether arguments can remove it.
fn edges(source: &str) -> Vec<(Dependence, Option<i128>, bool)> {
    let summary = |edge: Edge| (edge.kind, edge.distance(), edge.unless.is_some());
    whole_edges(source).into_iter().map(summary).collect()
}

fn whole_edges(source: &str) -> Vec<Edge> {
    let stages = Stages::of(source);
    let program = stages.after("name_extremes");
    let first = program
        .statements()
        .into_iter()
        .find(|statement| statement.kind.is_parallel());
    let Some(Kind::For(repeat)) = first.map(|statement| &statement.kind) else {
        panic!("the kernel has no parallel loop");
    };
    let dependences = Dependences::of(program, repeat, &Facts::default());
    dependences.edges().collect()
}

#[test]
fn a_flat_index_has_a_distance_in_each_loop() {
    let distances = |read: &str| {
        let edges = whole_edges(&format!(
            "fn k(h: usize, w: usize, a: &mut [u32], t: &mut [[u32; 40]]) {{
                for y in 2..h {{ for x in 2..w - 3 {{ a[y * w + x] = {read}; t[y][x] = 0; }} }}
            }}"
        ));
        edges[0].distances.clone()
    };
    assert_eq!(distances("a[(y - 1) * w + x]"), [Some(1), Some(0)]);
    assert_eq!(distances("a[(y - 2) * w + x + 3]"), [Some(2), Some(-3)]);
    assert_eq!(distances("a[(y + 1) * w + x - 2]"), [Some(-1), Some(2)]);
    assert_eq!(distances("t[y - 1][x + 1]"), [Some(1), Some(-1)]);
    assert_eq!(distances("a[(y - 1) * w + x / 2]"), [Some(1), None]);
    assert_eq!(distances("a[(y - 1) * w + x + 6]"), [None, None]);
}

#[test]
fn edges_have_kinds_distances_and_conditions() {
    let of = |body: &str| {
        edges(&format!(
            "fn k(n: usize, s: usize, a: &mut [u32]) {{ for i in 2..n {{ {body} }} }}"
        ))
    };
    assert_eq!(of("a[i] = a[i] + 1;"), []);
    assert_eq!(of("a[2 * i] = a[2 * i + 3];"), []);
    assert_eq!(of("a[i] = a[i - 2];"), [(Dependence::Flow, Some(2), false)]);
    assert_eq!(
        of("a[i] = a[i + 1];"),
        [(Dependence::Anti, Some(-1), false)]
    );
    assert_eq!(
        of("a[i / 2] = i as u32;"),
        [(Dependence::Output, None, false)]
    );
    assert_eq!(of("a[i / 2] += 1;"), [(Dependence::Reduction, None, false)]);
    assert_eq!(
        of("a[i * s] = i as u32;"),
        [(Dependence::Output, None, true)]
    );
}

#[test]
fn chunks_are_disjoint_and_windows_are_not() {
    let chunks = "fn k(n: usize, at: &[u32], a: &mut [u32]) {
        for row in a.chunks_mut(n).rev() {
            let mut h = 1;
            while h < n { for i in 0..h { row[i] += row[i + h]; } h *= 2; }
            row[at[0] as usize..][at[1] as usize] = 1;
        }
    }";
    assert_eq!(edges(chunks), []);
    let overlapping = "fn k(n: usize, a: &mut [u32]) {
        for i in 0..n { for pair in a[i..i + 4].chunks_mut(2) { pair[0] = pair[1]; } }
    }";
    assert_ne!(edges(overlapping), []);
}

#[test]
fn an_own_column_is_own_in_any_rows() {
    for body in [
        "a.swap(p * n + j, q * n + j);",
        "a[p * n + j] = a[rows[j] as usize * n + j];",
        "a[p * n + (n - 1 - j)] += a[q * n + (n - 1 - j)];",
    ] {
        let source = format!(
            "fn k(n: usize, p: usize, q: usize, rows: &[u32], a: &mut [u32]) {{ for j in 0..n {{ {body} }} }}"
        );
        assert_eq!(edges(&source), [], "{body}");
    }
}

#[test]
fn a_family_is_one_edge() {
    let statements =
        String::from_iter((0..200).map(|k| format!("a[i * s + {k}] = a[i * s + {}];", k + 1)));
    let found = edges(&format!(
        "fn k(n: usize, s: usize, a: &mut [u32]) {{ for i in 0..n {{ {statements} }} }}"
    ));
    let kinds = [Dependence::Flow, Dependence::Anti, Dependence::Output];
    assert_eq!(found, kinds.map(|kind| (kind, None, true)));
}
