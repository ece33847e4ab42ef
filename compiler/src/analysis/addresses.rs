//! The address of a place in bytes, as a polynomial, which shows whether two places are neighbours.
//!
//! All of it is modulo 2^32. The runtime binds less than 4 GiB of such a buffer, so that loses nothing between valid
//! addresses.

use crate::hash::HashMap;
use crate::ir::{Buffer, Op, Place, Poly, Program, Root, Step, Value, Values};
use crate::types::{Scalar, Ty};

/// The bytes of a place in a buffer that has narrow scalars.
#[derive(Clone)]
pub struct Bytes {
    pub buffer: usize,
    /// The address but for its constant term, which is `start`.
    pub base: Poly,
    pub start: i128,
    pub end: i128,
    /// Whether the place is made of narrow scalars alone.
    pub is_narrow: bool,
}

impl Bytes {
    /// Whether their addresses differ by a constant.
    pub fn has_base_of(&self, other: &Bytes) -> bool {
        self.buffer == other.buffer && self.base == other.base
    }

    /// Whether the two may share a byte, as they stand at one time.
    pub fn may_overlap(&self, other: &Bytes) -> bool {
        let are_apart = self.end <= other.start || other.end <= self.start;
        self.buffer == other.buffer && !(self.base == other.base && are_apart)
    }
}

/// It remembers the polynomial of each value that it has seen.
#[derive(Default)]
pub struct Locator(HashMap<Value, Poly>);

pub fn has_narrow_buffers(program: &Program) -> bool {
    program.buffers.iter().any(has_narrow_scalars)
}

fn has_narrow_scalars(buffer: &Buffer) -> bool {
    !buffer.is_scratch && buffer.element.bytes() != 4 * buffer.element.words()
}

impl Locator {
    /// `None` unless the place lies in a buffer that has narrow scalars.
    pub fn locate(&mut self, program: &mut Program, place: &Place) -> Option<Bytes> {
        let Root::Buffer(buffer) = place.root else {
            return None;
        };
        if !has_narrow_scalars(&program.buffers[buffer]) {
            return None;
        }
        let view = program.values.op(Op::Offset(buffer), Ty::USIZE, &[]);
        let mut address = Poly::from(view) * i128::from(program.buffers[buffer].stride());
        let mut ty = program.root_type(place.root);
        for step in &place.path {
            let part = step.within(&ty);
            address = match *step {
                Step::Part(index) => address + i128::from(ty.byte_offset(index)),
                Step::Index(index) => {
                    address + &(self.poly(&program.values, index) * i128::from(part.bytes()))
                }
            };
            ty = part;
        }
        let address = self.without_divisions(&mut program.values, wrapped(address));
        let start = address.constant();
        Some(Bytes {
            buffer,
            base: address.without_constant(),
            start,
            end: start + i128::from(ty.bytes()),
            is_narrow: ty.scalars().into_iter().all(Scalar::is_narrow),
        })
    }

    /// For an integer of 32 bits.
    pub fn poly(&mut self, values: &Values, value: Value) -> Poly {
        if let Some(constant) = values.integer(value) {
            return constant.into();
        }
        if let Some(known) = self.0.get(&value) {
            return known.clone();
        }
        let is_word = |ty: &Ty| matches!(*ty, Ty::U32 | Ty::USIZE | Ty::Scalar(Scalar::I32));
        let mut poly = |operand| self.poly(values, operand);
        let expanded = match (&values[value].op, &values[value].operands[..]) {
            (Op::Add, &[left, right]) => poly(left) + &poly(right),
            (Op::Sub, &[left, right]) => poly(left) - &poly(right),
            (Op::Mul, &[left, right]) => poly(left) * &poly(right),
            (Op::Cast, &[from]) if is_word(&values[from].ty) => poly(from),
            _ => value.into(),
        };
        let poly = Some(wrapped(expanded))
            .filter(Poly::is_modest)
            .unwrap_or_else(|| value.into());
        self.0.insert(value, poly.clone());
        poly
    }

    /// A collapsed nest indexes by `i / w * w + i % w`, which is `i`.
    fn without_divisions(&mut self, values: &mut Values, address: Poly) -> Poly {
        for remainder in address.atoms() {
            let node = &values[remainder];
            let (Op::Rem, &[number, divisor]) = (&node.op, &node.operands[..]) else {
                continue;
            };
            let quotient = values.binary(Op::Div, number, divisor);
            let (times, rest) = address.split(remainder);
            let multiple = self.poly(values, divisor) * &quotient.into();
            let simpler = wrapped(times * &(self.poly(values, number) - &multiple) + &rest);
            let is_division = |atom| atom == quotient || atom == remainder;
            if simpler.is_modest() && !simpler.atoms().any(is_division) {
                return self.without_divisions(values, simpler);
            }
        }
        address
    }
}

fn wrapped(poly: Poly) -> Poly {
    poly.terms()
        .map(|(atoms, coefficient)| (atoms, (coefficient as i32).into()))
        .collect()
}

/// The part of an address that decides its place within a word.
pub fn within_word(address: &Poly) -> Poly {
    address
        .terms()
        .map(|(atoms, coefficient)| (atoms, coefficient.rem_euclid(4)))
        .collect()
}

/// The polynomial as a `u32`. What is defined earliest is summed first, so that the host can do that part.
pub fn evaluate(values: &mut Values, poly: &Poly) -> Value {
    let mut terms = Vec::new();
    for (mut atoms, coefficient) in poly.terms() {
        atoms.sort_by_key(|atom| latest_source(values, *atom));
        let mut product = values.number(Scalar::U32, coefficient);
        for atom in atoms {
            let factor = values.cast(atom, Scalar::U32);
            product = values.binary(Op::Mul, product, factor);
        }
        terms.push(product);
    }
    terms.sort_by_key(|term| latest_source(values, *term));
    terms.into_iter().fold(values.word(0), |sum, term| {
        values.binary(Op::Add, sum, term)
    })
}

fn latest_source(values: &Values, value: Value) -> Option<Value> {
    let sources = values.reachable([value], |_| false);
    sources
        .into_iter()
        .rfind(|source| values[*source].is_bound())
}
