//! Finds the buffers in which an element tells which iteration stores to it, so that they can be drawn texel by texel.
//!
//! ```text
//! for i { out[base + 2 * i] = a; out[base + 2 * i + 1] = b }    =>    element e belongs to i = (e - base) / 2
//! ```
//!
//! The counter is read as up to three digits. Every store to such a buffer has the index `base + stride * digit + .. +
//! within`, with a base and strides that the host knows, and `within` below a fixed span. The runtime checks that the
//! strides keep iterations apart, and else draws points. So each element has at most one owner, and running that alone
//! leaves in it what the whole loop would.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::addresses::{Locator, evaluate};
use crate::analysis::axes::{Axes, Axis};
use crate::analysis::effects::Effects;
use crate::analysis::placement::Placement;
use crate::analysis::strides::element_of;
use crate::hash::HashMap;
use crate::ir::{
    self, Block, Kind, Op, Poly, Program, Root, Space, Statement, Substitution, Value, Values,
};
use crate::types::{Scalar, Ty};

const DIGITS: usize = 3;
/// Each takes uniforms.
const MOST_TARGETS: usize = 8;
const MOST_STREAMS: usize = 16;

#[derive(Clone, Default)]
pub struct Owners {
    /// The counter's digits, the fastest first, and the radix of each but the last.
    pub digits: Vec<Value>,
    radices: Vec<Value>,
    pub targets: Vec<Target>,
    pub streams: Vec<Stream>,
    /// The loads that streams serve.
    pub streamed: HashMap<Value, usize>,
}

#[derive(Clone)]
pub struct Target {
    pub buffer: usize,
    /// The elements that an iteration owns.
    pub span: u32,
    /// Whether that is a single word, which is only ever stored whole.
    pub is_one_word: bool,
    base: Poly,
    strides: Vec<Poly>,
}

/// Words that are read at a fixed distance from the first target's, or with no target from the counter. Four
/// neighbouring iterations fetch them together.
#[derive(Clone, PartialEq)]
pub struct Stream {
    pub buffer: usize,
    distance: Poly,
}

/// An index in the form above, with `within` as a range.
struct Affine {
    base: Poly,
    strides: Vec<Poly>,
    least: i128,
    greatest: i128,
}

struct Reader<'a> {
    program: &'a mut Program,
    placement: &'a mut Placement,
    locator: Locator,
    counter: Value,
    /// The counter and its quotients, each in terms of the next.
    expansions: Vec<(Value, Poly)>,
    /// Of the loops inside that have a fixed one.
    counts: HashMap<Value, u32>,
}

impl Owners {
    pub fn of(
        program: &mut Program,
        placement: &mut Placement,
        Axis {
            coordinate: counter,
            extent: count,
        }: Axis,
        body: &[Statement],
        recalled: &BTreeSet<Space>,
    ) -> Owners {
        let mut stores = BTreeMap::<usize, Vec<Value>>::new();
        let mut loads = Vec::new();
        let mut counts = HashMap::default();
        ir::visit(body, &mut |Statement { kind, .. }| match (
            kind,
            kind.place().and_then(element_of),
        ) {
            (Kind::Store(..), Some((buffer, index))) => {
                stores.entry(buffer).or_default().push(index)
            }
            (Kind::Load(value, _), Some((buffer, index))) => loads.push((*value, buffer, index)),
            (Kind::For(repeat), _) => {
                let count = program.values.fixed(repeat.count);
                counts.extend(count.map(|count| (repeat.counter, count)));
            }
            _ => {}
        });
        let effects = Effects::of_scope(program, body);
        stores.retain(|buffer, _| !effects.touch(Root::Buffer(*buffer)).is_atomic());
        let mut reader = Reader {
            program,
            placement,
            locator: Locator::default(),
            counter,
            expansions: Vec::new(),
            counts,
        };
        let (digits, radices) = reader.digits(count, stores.values().flatten());
        let targets = stores
            .iter()
            .filter_map(|(buffer, indices)| reader.target(*buffer, indices, &digits));
        let mut owners = Owners {
            targets: targets.take(MOST_TARGETS).collect(),
            digits,
            radices,
            ..Owners::default()
        };
        if owners.targets.is_empty() {
            (owners.digits, owners.radices, reader.expansions) = Default::default();
        }
        loads.retain(|(_, buffer, _)| !recalled.contains(&Space::Buffer(*buffer)));
        owners.find_streams(&mut reader, &loads);
        owners
    }

    fn find_streams(&mut self, reader: &mut Reader, loads: &[(Value, usize, Value)]) {
        let anchor = match self.targets.first() {
            None => Poly::from(reader.counter),
            Some(Target {
                is_one_word: false, ..
            }) => return,
            Some(Target { base, strides, .. }) => strides
                .iter()
                .zip(&self.digits)
                .fold(base.clone(), |sum, (stride, digit)| {
                    sum + &(Poly::from(*digit) * stride)
                }),
        };
        for &(value, buffer, index) in loads {
            if !is_word(reader.program, buffer) {
                continue;
            }
            let stream = Stream {
                buffer,
                distance: reader.element(buffer, index) - &anchor,
            };
            let number = self
                .streams
                .iter()
                .position(|known| *known == stream)
                .unwrap_or(self.streams.len());
            if number < MOST_STREAMS && reader.is_on_host(&stream.distance) {
                self.streams
                    .extend((number == self.streams.len()).then_some(stream));
                self.streamed.insert(value, number);
            }
        }
    }

    /// Two radices; a base and three strides for each target; and each stream's distance.
    pub fn geometry(&self, program: &mut Program) -> Vec<Value> {
        let values = &mut program.values;
        let mut words = self.radices.clone();
        words.resize(DIGITS - 1, values.word(1));
        for Target { base, strides, .. } in &self.targets {
            let end = words.len() + 1 + DIGITS;
            words.extend(
                [base]
                    .into_iter()
                    .chain(strides)
                    .map(|poly| evaluate(values, poly)),
            );
            words.resize(end, values.word(0));
        }
        words.extend(
            self.streams
                .iter()
                .map(|stream| evaluate(values, &stream.distance)),
        );
        words
    }

    /// The position of a stream's distance in the geometry.
    pub fn distance_word(&self, stream: usize) -> u32 {
        (DIGITS - 1 + self.targets.len() * (1 + DIGITS) + stream) as u32
    }

    /// A draw finds the digits before the counter, so the body need not divide again.
    pub fn take_digits_from(&self, program: &mut Program, given: Value, body: &mut Block) {
        if self.digits.len() < 2 {
            return;
        }
        let values = &mut program.values;
        let mut replacements = Substitution::default();
        for (&digit, position) in self.digits.iter().zip(0..) {
            let part = values.part(given, position);
            replacements.insert(digit, values.cast(part, Scalar::Usize));
        }
        values.substitute_in(body, &mut replacements);
    }
}

fn is_word(program: &Program, buffer: usize) -> bool {
    program.buffers[buffer].stride() == 4 && program.buffers[buffer].element.words() == 1
}

impl Reader<'_> {
    /// Takes the digits and their radices from how the indices divide the counter.
    fn digits<'a>(
        &mut self,
        count: Value,
        indices: impl Iterator<Item = &'a Value>,
    ) -> (Vec<Value>, Vec<Value>) {
        let values = &mut self.program.values;
        let polys = Vec::from_iter(indices.map(|index| self.locator.poly(values, *index)));
        let mut divisions = Vec::from_iter(polys.iter().flat_map(Poly::atoms));
        divisions.retain(|atom| matches!(values[*atom].op, Op::Div | Op::Rem));
        let whole = Axis {
            coordinate: self.counter,
            extent: count,
        };
        let is_on_host = |values: &Values, radix| !self.placement.is_on_device(values, radix);
        let axes = Axes::in_indices(values, whole, divisions, is_on_host).at_most(values, DIGITS);
        let inner = &axes[..axes.len() - 1];
        let mut rest = self.counter;
        for axis in inner {
            let quotient = values.binary(Op::Div, rest, axis.extent);
            let multiple = self.locator.poly(values, axis.extent) * &quotient.into();
            self.expansions
                .push((rest, multiple + &axis.coordinate.into()));
            rest = quotient;
        }
        let digits = axes.iter().map(|axis| axis.coordinate).collect();
        (digits, inner.iter().map(|axis| axis.extent).collect())
    }

    /// An index in terms of the digits, counted from the start of the whole buffer.
    fn element(&mut self, buffer: usize, index: Value) -> Poly {
        let start = self.program.values.op(Op::Offset(buffer), Ty::USIZE, &[]);
        let whole = self.locator.poly(&self.program.values, index) + &start.into();
        self.expansions
            .iter()
            .fold(whole, |poly, (atom, expansion)| {
                let (factor, rest) = poly.split(*atom);
                factor * expansion + &rest
            })
    }

    fn target(&mut self, buffer: usize, indices: &[Value], digits: &[Value]) -> Option<Target> {
        let mut all = self.affine(buffer, indices[0], digits)?;
        for &index in indices[1..].iter().filter(|index| **index != indices[0]) {
            let next = self
                .affine(buffer, index, digits)
                .filter(|next| next.base == all.base && next.strides == all.strides)?;
            (all.least, all.greatest) =
                (all.least.min(next.least), all.greatest.max(next.greatest));
        }
        let span = u32::try_from(all.greatest - all.least + 1).ok()?;
        let is_apart = |stride: &Poly| {
            stride
                .as_constant()
                .is_none_or(|stride| stride.unsigned_abs() >= span.into())
        };
        let is_one_word = span == 1 && is_word(self.program, buffer);
        (all.strides.iter().all(is_apart) && self.program.buffers[buffer].stride() > 0).then(|| {
            Target {
                buffer,
                span,
                is_one_word,
                base: all.base + all.least,
                strides: all.strides,
            }
        })
    }

    fn affine(&mut self, buffer: usize, index: Value, digits: &[Value]) -> Option<Affine> {
        let mut rest = self.element(buffer, index);
        let mut strides = Vec::new();
        for digit in digits {
            let (stride, others) = rest.split(*digit);
            strides.push(Some(stride).filter(|stride| self.is_on_host(stride))?);
            rest = others;
        }
        let mut affine = Affine {
            base: Poly::default(),
            strides,
            least: 0,
            greatest: 0,
        };
        for (atoms, factor) in rest.terms() {
            let term = Poly::from_iter([(atoms.clone(), factor)]);
            let ends = match atoms[..] {
                [] => [factor; 2],
                _ if self.is_on_host(&term) => {
                    affine.base = affine.base + &term;
                    continue;
                }
                [atom] => [0, factor.saturating_mul(self.greatest(atom)?.into())],
                _ => return None,
            };
            affine.least = affine.least.saturating_add(ends[0].min(ends[1]));
            affine.greatest = affine.greatest.saturating_add(ends[0].max(ends[1]));
        }
        Some(affine)
    }

    /// For a value that is never negative and has a fixed bound.
    fn greatest(&self, value: Value) -> Option<u32> {
        let values = &self.program.values;
        let node = &self.program.values[value];
        let greatest = match (&node.op, &node.operands[..]) {
            (Op::And, &[a, b]) => values.fixed(a).or(values.fixed(b))?,
            (Op::Rem, &[_, b]) if !node.ty.as_scalar()?.is_signed() => {
                values.fixed(b)?.checked_sub(1)?
            }
            _ => self.counts.get(&value)?.checked_sub(1)?,
        };
        (greatest <= i32::MAX as u32).then_some(greatest)
    }

    fn is_on_host(&mut self, poly: &Poly) -> bool {
        poly.atoms()
            .all(|atom| !self.placement.is_on_device(&self.program.values, atom))
    }
}
