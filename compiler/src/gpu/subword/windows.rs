//! The word accesses that a cluster of neighbouring narrow scalars comes to.
//!
//! The scalars are laid out in a window of words of their own, at constant places. One shift then brings the whole
//! window to where it lies in the buffer.

use super::clusters::{Cluster, Member};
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

/// What is stored to one word of the window.
#[derive(Clone, Copy)]
struct Stored {
    mask: u32,
    bits: Value,
}

impl<'a> Window<'a> {
    /// `aligned` are addresses at which a word is known to start.
    pub fn over(values: &mut Values, cluster: &'a Cluster, aligned: &[Poly]) -> Window<'a> {
        let base = &cluster.bytes.base;
        let first = cluster.bytes.start;
        let past = |origin: &Poly| within_word(&(base.clone() + first - origin)).as_constant();
        let known_lead = aligned.iter().chain([&Poly::default()]).find_map(past);
        // A 16-bit scalar must not straddle two words of the window.
        let has_halves = |member: &&Member| {
            let scalars = values[member.value].ty.scalars();
            scalars.iter().any(|scalar| scalar.width() == 16)
        };
        let halves = cluster.members.iter().find(has_halves);
        let even = halves.map_or(first, |member| member.start);
        let start = first - known_lead.unwrap_or((first - even) & 1);
        let address = base.clone() + start;
        let shift = known_lead.is_none().then(|| bits_below(values, &address));
        Window {
            cluster,
            start,
            address: evaluate(values, &address),
            shift,
        }
    }

    /// Returns what stands for each loaded value.
    pub fn load(&self, values: &mut Values, block: &mut Block, span: Span) -> Vec<(Value, Value)> {
        let window = self.load_words(values, block, span);
        let unpacked = |member: &Member| {
            let ty = values[member.value].ty.clone();
            let whole = unpack(values, &window, self.offset_of(member), ty);
            values.copy_name(member.value, whole);
            (member.value, whole)
        };
        self.cluster.members.iter().map(unpacked).collect()
    }

    fn load_words(&self, values: &mut Values, block: &mut Block, span: Span) -> Vec<Value> {
        let len = self.len();
        let count = len.div_ceil(4);
        let mut places = Vec::from_iter((0..count).map(|index| self.word(values, 0, index)));
        if self.shift.is_some() && len % 4 != 1 {
            // The word of the last byte may be the one before it again, but is never past the buffer's end.
            places.push(self.word(values, len - 1, 0));
        }
        let loaded = Vec::from_iter(places.into_iter().map(|place| {
            let word = values.bind(Ty::U32);
            block.push(Kind::Load(word, place).at(span));
            word
        }));
        let Some(shift) = self.shift else {
            return loaded;
        };
        let shifted = |index: usize| {
            let low = values.binary(Op::Shr, loaded[index], shift);
            let high = loaded
                .get(index + 1)
                .map(|next| spill(values, Op::Shl, *next, shift));
            high.map_or(low, |high| values.binary(Op::Or, low, high))
        };
        (0..count as usize).map(shifted).collect()
    }

    pub fn store(&self, values: &mut Values, block: &mut Block, span: Span) {
        let mut below = Stored::nothing(values);
        for (own, index) in self.pack(values).into_iter().zip(0..) {
            let word = self.word(values, 0, index);
            match self.shift {
                Some(shift) => block.extend(store_shifted(values, word, [own, below], shift, span)),
                None if own.mask == 0 => {}
                None => {
                    let mask = values.word(own.mask);
                    store_bits(values, word, mask, own.bits, span, block);
                }
            }
            below = own;
        }
    }

    /// Each word of the window, and an empty one after it for a shift to spill into.
    fn pack(&self, values: &mut Values) -> Vec<Stored> {
        let mut window = vec![Stored::nothing(values); self.len().div_ceil(4) as usize + 1];
        for member in &self.cluster.members {
            let mut byte = self.offset_of(member);
            let scalars = values[member.value].ty.scalars();
            for (scalar, value) in scalars.into_iter().zip(values.scalars(member.value)) {
                let shift = values.word(byte % 4 * 8);
                let unsigned = values.cast(value, scalar.with_sign(false));
                let field = values.cast(unsigned, Scalar::U32);
                let field = values.binary(Op::Shl, field, shift);
                let word = &mut window[byte as usize / 4];
                word.bits = values.binary(Op::Or, word.bits, field);
                word.mask |= (scalar.wrap(-1) as u32) << (byte % 4 * 8);
                byte += scalar.width() / 8;
            }
        }
        window
    }

    /// In bytes, as is the next.
    fn len(&self) -> u32 {
        (self.cluster.bytes.end - self.start) as u32
    }

    fn offset_of(&self, member: &Member) -> u32 {
        (member.start - self.start) as u32
    }

    /// So many words after the one that holds this byte of the window.
    fn word(&self, values: &mut Values, byte: u32, more: u32) -> Place {
        let [byte, two, more] = [byte, 2, more].map(|number| values.word(number));
        let byte = values.binary(Op::Add, self.address, byte);
        let word = values.binary(Op::Shr, byte, two);
        let word = values.binary(Op::Add, word, more);
        let index = values.cast(word, Scalar::Usize);
        words(Space::Buffer(self.cluster.bytes.buffer), index)
    }
}

impl Stored {
    fn nothing(values: &mut Values) -> Stored {
        Stored {
            mask: 0,
            bits: values.word(0),
        }
    }
}

/// The bits of its word that lie below the byte at this address.
fn bits_below(values: &mut Values, address: &Poly) -> Value {
    let bytes = evaluate(values, &within_word(address));
    let three = values.word(3);
    let bytes = values.binary(Op::And, bytes, three);
    values.binary(Op::Shl, bytes, three)
}

/// Stores to a word of the buffer what a shift brings into it from two words of the window.
fn store_shifted(
    values: &mut Values,
    word: Place,
    [own, below]: [Stored; 2],
    shift: Value,
    span: Span,
) -> Block {
    let both = u64::from(own.mask) << 32 | u64::from(below.mask);
    let possible_masks = [0, 8, 16, 24].map(|shift| (both << shift >> 32) as u32);
    let masks = [own, below].map(|stored| values.word(stored.mask));
    let mask = match possible_masks {
        [0, 0, 0, 0] => return Vec::new(),
        _ if possible_masks == [u32::MAX; 4] => values.word(u32::MAX),
        _ => funnel_shift(values, masks, shift),
    };
    let bits = funnel_shift(values, [own.bits, below.bits], shift);
    let mut stores = Vec::new();
    store_bits(values, word, mask, bits, span, &mut stores);
    if !possible_masks.contains(&0) {
        return stores;
    }
    // A word that gets no byte may be past the buffer's end.
    let zero = values.word(0);
    vec![Kind::If(values.test(Op::Eq, mask, zero), Vec::new(), stores).at(span)]
}

/// The upper word of the two, after both are shifted up as one.
fn funnel_shift(values: &mut Values, [upper, lower]: [Value; 2], shift: Value) -> Value {
    let kept = match values.bits(upper) {
        Some(0) => upper,
        _ => values.binary(Op::Shl, upper, shift),
    };
    let spilt = match values.bits(lower) {
        Some(0) => lower,
        _ => spill(values, Op::Shr, lower, shift),
    };
    values.binary(Op::Or, kept, spilt)
}

/// Shifts by `32 - shift`, in two steps since that may be all 32 bits.
fn spill(values: &mut Values, op: Op, word: Value, shift: Value) -> Value {
    let [one, last] = [1, 31].map(|bits| values.word(bits));
    let word = values.binary(op.clone(), word, one);
    let rest = values.binary(Op::Sub, last, shift);
    values.binary(op, word, rest)
}

/// The value of this type that starts at this byte of the window.
fn unpack(values: &mut Values, window: &[Value], byte: u32, ty: Ty) -> Value {
    let Some(scalar) = ty.as_scalar() else {
        let part = |index| unpack(values, window, byte + ty.byte_offset(index), ty.part(index));
        let parts = Vec::from_iter((0..ty.arity()).map(part));
        return values.op(Op::Compose, ty, &parts);
    };
    let shift = values.word(byte % 4 * 8);
    let lowest = values.binary(Op::Shr, window[byte as usize / 4], shift);
    values.cast(lowest, scalar)
}
