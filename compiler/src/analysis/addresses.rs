//! The address of a place in bytes, as a polynomial, which shows whether two places are neighbours.
//!
//! All of it is modulo 2^32. The runtime binds less than 4 GiB of such a buffer, so that loses nothing between valid
//! addresses.

use crate::hash::HashMap;
use crate::ir::{Op, Place, Poly, Program, Root, Step, Value, Values};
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

#[derive(Default)]
pub struct Locator(HashMap<Value, Poly>);

pub fn has_narrow_scalars(program: &Program, buffer: usize) -> bool {
    let buffer = &program.buffers[buffer];
    !buffer.is_scratch && buffer.element.bytes() != 4 * buffer.element.words()
}

impl Locator {
    pub fn locate(&mut self, program: &mut Program, place: &Place) -> Option<Bytes> {
        let Root::Buffer(buffer) = place.root else {
            return None;
        };
        if !has_narrow_scalars(program, buffer) {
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
        let start = address
            .terms()
            .find(|(atoms, _)| atoms.is_empty())
            .map_or(0, |(_, constant)| constant);
        let (end, is_narrow) = (
            start + i128::from(ty.bytes()),
            ty.scalars().iter().all(|it| it.is_narrow()),
        );
        Some(Bytes {
            buffer,
            base: address - start,
            start,
            end,
            is_narrow,
        })
    }

    /// For an integer of 32 bits.
    pub fn poly(&mut self, values: &Values, value: Value) -> Poly {
        if let Some(known) = values
            .integer(value)
            .map(Poly::from)
            .or_else(|| self.0.get(&value).cloned())
        {
            return known;
        }
        let mut poly = |operand| self.poly(values, operand);
        let expanded = match (&values[value].op, &values[value].operands[..]) {
            (Op::Add, &[a, b]) => poly(a) + &poly(b),
            (Op::Sub, &[a, b]) => poly(a) - &poly(b),
            (Op::Mul, &[a, b]) => poly(a) * &poly(b),
            (Op::Cast, &[a])
                if matches!(values[a].ty, Ty::U32 | Ty::USIZE | Ty::Scalar(Scalar::I32)) =>
            {
                poly(a)
            }
            _ => value.into(),
        };
        let poly = Some(wrapped(expanded))
            .filter(Poly::is_modest)
            .unwrap_or_else(|| value.into());
        self.0.insert(value, poly.clone());
        poly
    }

    /// A merged nest indexes by `i / w * w + i % w`, which is `i`.
    fn without_divisions(&mut self, values: &mut Values, address: Poly) -> Poly {
        for remainder in Vec::from_iter(address.atoms()) {
            let (Op::Rem, &[a, b]) = (&values[remainder].op, &values[remainder].operands[..])
            else {
                continue;
            };
            let quotient = values.binary(Op::Div, a, b);
            let (times, rest) = address.split(remainder);
            let left_over = self.poly(values, a) - &(self.poly(values, b) * &quotient.into());
            let simpler = wrapped(times * &left_over + &rest);
            if simpler.is_modest() && !simpler.atoms().any(|it| it == quotient || it == remainder) {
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
        terms.push(atoms.into_iter().fold(
            values.number(Scalar::U32, coefficient),
            |product, atom| {
                let factor = values.cast(atom, Scalar::U32);
                values.binary(Op::Mul, product, factor)
            },
        ));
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
