//! A table in which the threads of a loop mark what they touch, so that the later of two that collide finds out.
//!
//! ```text
//! groups g { threads t < n { a[p[t]] = v } }
//!     =>   clear marks
//!          groups g { first = fetch_add(marks[0], n)
//!                     threads t < n { seen = atomic marks[p[t]] max= first + t; check seen is old, or t's; a[p[t]] = v } }
//! ```
//!
//! Each run of the loop draws numbers above all earlier ones, so the table is cleared only once. Where two threads may
//! also share an entry harmlessly, as by loads, a second word keeps the least of them. Then whichever of a writer and
//! another thread comes later sees the other, or a third that collides too, in one of the two words.

use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Combine, For, Kind, Message, Op, Program, Root, Step, Value, scratch,
};
use crate::types::{Scalar, Ty};

const CLEARS: &str = "clears the table in which threads mark what they touch";
const TOO_MANY: &str = "these groups have too many threads to check that they stay apart";

/// An iteration's number in a nest that becomes one loop, and how many there are. Both are `u32`s.
#[derive(Clone, Copy)]
pub struct Iteration {
    pub number: Value,
    count: Value,
}

impl Iteration {
    pub fn of(program: &mut Program, mut repeat: &For, inner_levels: usize) -> Iteration {
        let mut number = program.values.cast(repeat.counter, Scalar::U32);
        let mut count = program.values.cast(repeat.count, Scalar::U32);
        for _ in 0..inner_levels {
            repeat = repeat.inner_loop().expect("the nest is perfect");
            let [counter, inner] =
                [repeat.counter, repeat.count].map(|size| program.values.cast(size, Scalar::U32));
            number = program.affine(number, inner, counter);
            count = program.apply(Op::Mul, count, inner);
        }
        Iteration { number, count }
    }
}

/// A way to touch an entry. Two threads may share one if both have the same class, unless that is `STORE`.
#[derive(Clone, Copy, PartialEq)]
pub struct Class(pub u32);

impl Class {
    pub const STORE: Class = Class(0);
}

pub struct Marks {
    root: Root,
    classes: u32,
    iteration: Iteration,
    /// The number that this run of the loop has drawn for its first thread.
    first: Value,
}

/// What a thread finds in one word.
pub struct Meeting {
    pub is_harmless: Value,
    /// If it is not, the other thread.
    pub other: Value,
}

impl Marks {
    /// `classes` counts `STORE` too. What goes into `before` stands in the group's code, until [`hoist`].
    pub fn allocate(
        program: &mut Program,
        name: &str,
        entries: Value,
        classes: u32,
        iteration: Iteration,
        span: Span,
        before: &mut Block,
    ) -> Marks {
        let len = program.affine(entries, classes.min(2), 1);
        let root = scratch::allocate(program, name, Ty::U32, len, span, before);
        let counter = scratch::element(root, program.values.usize(0));
        let drawn = program.atomic(counter, Combine::Add, iteration.count, span, before);

        let values = &mut program.values;
        let most = values.word(u32::MAX / classes.next_power_of_two());
        let end = values.binary(Op::Add, drawn, iteration.count);
        let fits = [(drawn, end), (end, most)].map(|(low, high)| values.test(Op::Le, low, high));
        before.push(Kind::Check(values.all(fits), Message::new(TOO_MANY)).at(span));
        // A word that nobody has marked holds zero.
        let one = values.word(1);
        Marks {
            root,
            classes,
            iteration,
            first: values.binary(Op::Add, drawn, one),
        }
    }

    pub fn touch(
        &self,
        program: &mut Program,
        entry: Value,
        class: Class,
        span: Span,
        block: &mut Block,
    ) -> Vec<Meeting> {
        let mut meetings = Vec::new();
        let class = program.values.word(class.0);
        let has_changed = self.mark(program, entry, class, &mut meetings, span, block);
        // A word keeps one class. A thread that both loads and updates collides with any other, as if it stored.
        if self.classes > 2 && program.values.bits(class) != Some(Class::STORE.0.into()) {
            let store = program.values.word(Class::STORE.0);
            let class = program.values.select(has_changed, store, class);
            self.mark(program, entry, class, &mut meetings, span, block);
        }
        meetings
    }

    /// Returns whether it found a mark of the thread's own in another class.
    fn mark(
        &self,
        program: &mut Program,
        entry: Value,
        class: Value,
        meetings: &mut Vec<Meeting>,
        span: Span,
        block: &mut Block,
    ) -> Value {
        let Iteration { number, count } = self.iteration;
        let words = self.classes.min(2);
        let [one, radix] = [1, self.classes.next_power_of_two()].map(|n| program.values.word(n));
        let last = program.apply(Op::Sub, count, one);
        // Of a thread's own marks, that of a store is the greatest.
        let of_store = program.apply(Op::Sub, radix, one);
        let own_digit = program.apply(Op::Sub, of_store, class);
        let is_store = program.apply(Op::Eq, own_digit, of_store);

        let mut has_changed = program.values.bool(false);
        for word in 0..words {
            let ranked = |program: &mut Program, thread: Value| match word {
                0 => thread,
                _ => program.apply(Op::Sub, last, thread),
            };
            let own_rank = ranked(program, number);
            let drawn = program.apply(Op::Add, self.first, own_rank);
            let mark = program.affine(drawn, radix, own_digit);
            let place = scratch::element(self.root, program.affine(entry, words, 1 + word));
            let seen = program.atomic(place, Combine::Max, mark, span, block);

            let [drawn, digit] = program.div_rem(seen, radix);
            let rank = program.apply(Op::Sub, drawn, self.first);
            let other = ranked(program, rank);
            let values = &mut program.values;
            let is_earlier_run = values.test(Op::Le, count, rank);
            let is_own = values.test(Op::Eq, rank, own_rank);
            let is_alike = values.test(Op::Eq, digit, own_digit);
            let [commutes, differs] =
                [is_store, is_alike].map(|truth| values.unary(Op::Not, truth));
            let is_shared = values.binary(Op::And, is_alike, commutes);
            let is_alone = values.binary(Op::Or, is_earlier_run, is_own);
            meetings.push(Meeting {
                is_harmless: values.binary(Op::Or, is_alone, is_shared),
                other,
            });
            let changes = values.binary(Op::And, is_own, differs);
            has_changed = values.binary(Op::Or, has_changed, changes);
        }
        has_changed
    }
}

/// Allocates and clears the tables of a loop over groups `before` it. Nothing else allocates in a group's code.
pub fn hoist(program: &mut Program, groups: &mut For, before: &mut Block) {
    let mut tables = Vec::new();
    ir::retain(&mut groups.body, &mut |statement| match statement.kind {
        Kind::Allocate(buffer, len) => {
            tables.push((buffer, len, statement.span));
            false
        }
        _ => true,
    });
    for (buffer, mut len, span) in tables {
        let root = Root::Buffer(buffer);
        // A fixed length is that of a variable, of which each group may have its own.
        if program.values.fixed(len).is_some() {
            let fits = program.values.test(Op::ProductFits, groups.count, len);
            before.push(Kind::Check(fits, Message::new(TOO_MANY)).at(span));
            let start = program.apply(Op::Mul, groups.counter, len);
            ir::edit(&mut groups.body, &mut |kind| {
                if let Some(place) = kind.place_mut().filter(|place| place.root == root)
                    && let [Step::Index(index)] = &mut place.path[..]
                {
                    *index = program.apply(Op::Add, start, *index);
                }
            });
            len = program.apply(Op::Mul, groups.count, len);
        }
        before.push(Kind::Allocate(buffer, len).at(span));
        let zero = program.values.word(0);
        before.push(scratch::each(program, len, (span, CLEARS), |_, word| {
            vec![Kind::Store(scratch::element(root, word), zero)]
        }));
    }
}
