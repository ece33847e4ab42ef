//! The word accesses that a cluster of neighbouring narrow scalars comes to.
//!
//! The scalars are laid out in a window of words of their own, at constant places. One shift then brings the whole
//! window to where it lies in the buffer.

use super::neighbours::Cluster;
use crate::analysis::addresses::{evaluate, within_word};
use crate::diagnostic::Span;
use crate::ir::builder::{store_bits, words};
use crate::ir::{Block, Kind, Op, Place, Poly, Space, Value, Values};
use crate::types::{Scalar, Ty};

pub struct Window<'a> {
    cluster: &'a Cluster,
    /// The constant term of the first byte's address, and that whole address.
    start: i128,
    address: Value,
    /// The bits of its word that lie below the first byte, unless there are known to be none.
    shift: Option<Value>,
}

impl Window<'_> {
    pub fn over<'a>(values: &mut Values, cluster: &'a Cluster, aligned: &[Poly]) -> Window<'a> {
        let (base, first) = (&cluster.bytes.base, cluster.bytes.start);
        let past = |origin: &Poly| within_word(&(base.clone() + first - origin)).as_constant();
        let lead = aligned.iter().chain([&Poly::default()]).find_map(past);
        // A 16-bit scalar must not straddle two words of the window.
        let has_halves =
            |value: Value| values[value].ty.scalars().iter().any(|it| it.width() == 16);
        let even = cluster
            .members
            .iter()
            .find(|(_, value)| has_halves(*value))
            .map_or(first, |(start, _)| *start);
        let start = first - lead.unwrap_or((first - even) & 1);
        let address = base.clone() + start;
        let shift = lead.is_none().then(|| {
            let (bytes, three) = (evaluate(values, &within_word(&address)), values.word(3));
            let bytes = values.binary(Op::And, bytes, three);
            values.binary(Op::Shl, bytes, three)
        });
        Window {
            cluster,
            start,
            address: evaluate(values, &address),
            shift,
        }
    }

    /// Returns what stands for each loaded value.
    pub fn load(&self, values: &mut Values, block: &mut Block, span: Span) -> Vec<(Value, Value)> {
        let len = self.len();
        let mut places =
            Vec::from_iter((0..len.div_ceil(4)).map(|index| self.word(values, 0, index)));
        // The word of the last byte may be the one before it again, but is never past the buffer's end.
        places
            .extend((self.shift.is_some() && len % 4 != 1).then(|| self.word(values, len - 1, 0)));
        let mut window = Vec::from_iter(places.into_iter().map(|place| {
            let word = values.bind(Ty::U32);
            block.push(Kind::Load(word, place).at(span));
            word
        }));
        if let Some(shift) = self.shift {
            for index in 0..len.div_ceil(4) as usize {
                let low = values.binary(Op::Shr, window[index], shift);
                let high = window
                    .get(index + 1)
                    .map(|next| spill(values, Op::Shl, *next, shift));
                window[index] = high.map_or(low, |high| values.binary(Op::Or, low, high));
            }
        }
        let unpacked = self.cluster.members.iter().map(|&(start, value)| {
            let whole = unpack(
                values,
                &window,
                (start - self.start) as u32,
                values[value].ty.clone(),
            );
            values.copy_name(value, whole);
            (value, whole)
        });
        unpacked.collect()
    }

    pub fn store(&self, values: &mut Values, block: &mut Block, span: Span) {
        let (masks, bits) = self.pack(values);
        for index in 0..masks.len() {
            let (place, before) = (self.word(values, 0, index as u32), index.checked_sub(1));
            let Some(shift) = self.shift else {
                let mask = values.word(masks[index]);
                if masks[index] != 0 {
                    store_bits(values, place, mask, bits[index], span, block);
                }
                continue;
            };
            let (mask, below) = (masks[index], before.map_or(0, |it| masks[it]));
            let cases = [0, 8, 16, 24]
                .map(|shift| ((u64::from(mask) << 32 | u64::from(below)) << shift >> 32) as u32);
            let [mask, below, zero] = [mask, below, 0].map(|it| values.word(it));
            let pairs = [
                (mask, below),
                (bits[index], before.map_or(zero, |it| bits[it])),
            ];
            let [mask, bits] = pairs.map(|(own, below)| {
                let own = if own == zero {
                    zero
                } else {
                    values.binary(Op::Shl, own, shift)
                };
                let below = if below == zero {
                    zero
                } else {
                    spill(values, Op::Shr, below, shift)
                };
                values.binary(Op::Or, own, below)
            });
            let (mask, mut stores) = (
                if cases == [u32::MAX; 4] {
                    values.word(u32::MAX)
                } else {
                    mask
                },
                Vec::new(),
            );
            store_bits(values, place, mask, bits, span, &mut stores);
            if !cases.contains(&0) {
                block.append(&mut stores);
            } else if cases != [0; 4] {
                // A word that gets no byte may be past the buffer's end.
                block.push(Kind::If(values.test(Op::Eq, mask, zero), Vec::new(), stores).at(span));
            }
        }
    }

    /// For each word of the window, and an empty one after it: a mask of the bits that are stored, and those bits.
    fn pack(&self, values: &mut Values) -> (Vec<u32>, Vec<Value>) {
        let len = self.len().div_ceil(4) as usize + 1;
        let (mut masks, mut bits) = (vec![0; len], vec![values.word(0); len]);
        for &(start, value) in &self.cluster.members {
            let mut at = (start - self.start) as u32;
            for (scalar, value) in values[value]
                .ty
                .scalars()
                .into_iter()
                .zip(values.scalars(value))
            {
                let (index, shift) = (at as usize / 4, values.word(at % 4 * 8));
                let unsigned = values.cast(value, scalar.with_sign(false));
                let field = values.cast(unsigned, Scalar::U32);
                let field = values.binary(Op::Shl, field, shift);
                bits[index] = values.binary(Op::Or, bits[index], field);
                masks[index] |= (scalar.wrap(-1) as u32) << (at % 4 * 8);
                at += scalar.width() / 8;
            }
        }
        (masks, bits)
    }

    fn len(&self) -> u32 {
        (self.cluster.bytes.end - self.start) as u32
    }

    /// So many words after the one that holds this byte of the window.
    fn word(&self, values: &mut Values, byte: u32, more: u32) -> Place {
        let [byte, two, more] = [byte, 2, more].map(|it| values.word(it));
        let byte = values.binary(Op::Add, self.address, byte);
        let word = values.binary(Op::Shr, byte, two);
        let word = values.binary(Op::Add, word, more);
        words(
            Space::Buffer(self.cluster.bytes.buffer),
            values.cast(word, Scalar::Usize),
        )
    }
}

/// Shifts by `32 - shift`, in two steps since that may be all 32 bits.
fn spill(values: &mut Values, op: Op, word: Value, shift: Value) -> Value {
    let [one, last] = [1, 31].map(|it| values.word(it));
    let (word, rest) = (
        values.binary(op.clone(), word, one),
        values.binary(Op::Sub, last, shift),
    );
    values.binary(op, word, rest)
}

fn unpack(values: &mut Values, window: &[Value], at: u32, ty: Ty) -> Value {
    let Some(scalar) = ty.as_scalar() else {
        let parts = Vec::from_iter(
            (0..ty.arity()).map(|it| unpack(values, window, at + ty.byte_offset(it), ty.part(it))),
        );
        return values.op(Op::Compose, ty, &parts);
    };
    let shift = values.word(at % 4 * 8);
    let lowest = values.binary(Op::Shr, window[at as usize / 4], shift);
    values.cast(lowest, scalar)
}
