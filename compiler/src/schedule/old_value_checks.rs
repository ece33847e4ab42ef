//! Panics where two iterations would reach one element through old values of `fetch_add`.
//!
//! ```text
//! for i { out[start[k] + fetch_add(n[k], 1)] = v }
//!     =>   clear taken
//!          for i { at = start[k] + fetch_add(n[k], 1); check bit `at` of taken was clear, and set it; out[at] = v }
//! for i { old = fetch_add(n, m); out[old] = v }
//!     =>   for i { old = fetch_add(n, m); check old + m fits; out[old] = v }
//! ```
//!
//! Sound because the bit is set and tested in one atomic operation, so the second iteration to arrive panics before it
//! makes its access. An iteration that may come to an element again leaves its number there in place of a bit.

use super::thread_marks::{self, Class, Marks};
use crate::analysis::dependences::{Fetch, Guards};
use crate::diagnostic::Span;
use crate::ir::usize_totals::only_once;
use crate::ir::{
    self, Block, Combine, For, Kind, Level, Message, Op, Place, Program, Root, Step, Value, scratch,
};
use crate::types::{Scalar, Ty};

const CLEARS: &str = "clears the table of the elements that old values have led to";
const WRAPS: &str =
    "the old values of this `fetch_add` wrap around, so two iterations could get the same index";

/// `levels` inner loops are about to be collapsed into this one.
pub fn insert(
    program: &mut Program,
    repeat: &mut For,
    levels: usize,
    guards: &Guards,
    span: Span,
    before: &mut Block,
) {
    if guards.is_empty() {
        return;
    }
    check_wrapping(program, &mut repeat.body, guards);
    let lists = Vec::from_iter(guards.exclusive());
    if lists.is_empty() {
        return;
    }
    let iteration = thread_marks::Iteration::of(program, repeat, levels);
    let mut claims = Claims {
        lists: Vec::new(),
        made: Vec::new(),
    };
    let mut innermost = &*repeat;
    for _ in 0..levels {
        innermost = innermost.inner_loop().expect("the nest is perfect");
    }
    for elements in lists {
        let reaches = |kind: &Kind| element_of(kind, elements).is_some();
        let is_once = only_once(&innermost.body, reaches).is_some();
        let keeping = match repeat.level() {
            Some(Level::Threads) => Keeping::Marks,
            _ if is_once => Keeping::Bits,
            _ => Keeping::Owners,
        };
        claims.lists.push(List {
            elements,
            is_once,
            keeping,
            table: None,
        });
    }
    let mut context = Context {
        program,
        iteration,
        span,
        before,
    };
    claims.insert(&mut context, &mut repeat.body);
}

fn check_wrapping(program: &mut Program, body: &mut Block, guards: &Guards) {
    ir::rewrite(body, &mut |statement, block| {
        let span = statement.span;
        for (element, call, stride) in &guards.products {
            if element_of(&statement.kind, std::slice::from_ref(element)).is_some() {
                block.push(check_fits(program, *call, *stride).at(span));
            }
        }
        let bound = statement.kind.bound();
        block.push(statement);
        for call in guards
            .counters
            .iter()
            .filter(|call| bound.contains(&call.old))
        {
            block.push(check_fits(program, *call, 1).at(span));
        }
    });
}

/// Checks that all that the old value owns lies among as many numbers as the stride maps to different indices.
fn check_fits(program: &mut Program, Fetch { old, amount }: Fetch, stride: u32) -> Kind {
    let values = &mut program.values;
    let most = u32::MAX / stride;
    let is_signed = values[old].ty.as_scalar().is_some_and(Scalar::is_signed);
    let below_zero = values.word(if is_signed { most.div_ceil(2) } else { 0 });
    let [old, amount] = [old, amount].map(|number| values.cast(number, Scalar::U32));
    let start = values.binary(Op::Add, old, below_zero);
    let end = values.binary(Op::Add, start, amount);
    let most = values.word(most);
    let mut conditions = vec![values.test(Op::Le, start, end)];
    conditions.extend((stride > 1).then(|| values.test(Op::Le, end, most)));
    Kind::Check(values.all(conditions), Message::collision(WRAPS, &[]))
}

fn element_of<'a>(kind: &Kind, elements: &'a [Place]) -> Option<&'a Place> {
    let place = kind.place()?;
    elements.iter().find(|element| place.lies_in(element))
}

struct Context<'a> {
    program: &'a mut Program,
    iteration: thread_marks::Iteration,
    span: Span,
    before: &'a mut Block,
}

struct Claims<'a> {
    lists: Vec<List<'a>>,
    /// The claims that come first on every path to here: each one's list and index.
    made: Vec<(usize, Value)>,
}

struct List<'a> {
    elements: &'a [Place],
    /// Whether an iteration makes one access at most.
    is_once: bool,
    keeping: Keeping,
    /// Allocated at the first claim.
    table: Option<Table>,
}

#[derive(Clone, Copy)]
enum Keeping {
    Bits,
    Owners,
    Marks,
}

enum Table {
    /// A bit for each element.
    Bits(Root),
    /// For each element, the iteration that has it, counting from 1.
    Owners(Root),
    /// A loop over threads runs many times, and its table cannot be cleared for each.
    Marks(Marks),
}

impl Claims<'_> {
    fn insert(&mut self, context: &mut Context, block: &mut Block) {
        let outer = self.made.len();
        for mut statement in std::mem::take(block) {
            for (position, list) in self.lists.iter_mut().enumerate() {
                let Some(element) = element_of(&statement.kind, list.elements) else {
                    continue;
                };
                let index = element.indices().next().expect("an element has an index");
                // In `keys[at] = k; values[at] = v`, the first claim shows that no other iteration has `at`.
                let covers =
                    |made: &(usize, Value)| made.1 == index && (made.0 == position || list.is_once);
                if !self.made.iter().any(covers) {
                    self.made.push((position, index));
                    list.claim(context, element, index, statement.span, block);
                }
            }
            for inner in statement.kind.blocks_mut() {
                self.insert(context, inner);
            }
            block.push(statement);
        }
        self.made.truncate(outer);
    }
}

impl List<'_> {
    fn claim(
        &mut self,
        context: &mut Context,
        element: &Place,
        index: Value,
        span: Span,
        block: &mut Block,
    ) {
        let mut array = element.clone();
        array.path.retain(|step| matches!(step, Step::Part(_)));
        let table = self
            .table
            .get_or_insert_with(|| Table::allocate(context, &array, self.keeping));
        let is_free = table.take(context, index, span, block);
        let name = ir::escaped(&context.program.describe(&array));
        let text = format!(
            "two iterations reach `{name}[{{}}]` by old values of `fetch_add`: the ranges of two keys \
             overlap, or a counter comes back to a value"
        );
        block.push(Kind::Check(is_free, Message::collision(&text, &[index])).at(span));
    }
}

impl Table {
    fn allocate(context: &mut Context, array: &Place, keeping: Keeping) -> Table {
        let Context {
            program,
            iteration,
            span,
            before,
        } = context;
        let name = format!("taken_of_{}", program.describe(array));
        let ty = program.type_of(array);
        let elements = scratch::extent(program, array.root, &ty);
        let len = match keeping {
            Keeping::Bits => program.apply(Op::DivCeil, elements, 32),
            Keeping::Owners => elements,
            Keeping::Marks => {
                let marks = Marks::allocate(program, &name, elements, 1, *iteration, *span, before);
                return Table::Marks(marks);
            }
        };
        let root = scratch::allocate(program, &name, Ty::U32, len, *span, before);
        let zero = program.values.word(0);
        before.push(scratch::each(program, len, (*span, CLEARS), |_, word| {
            vec![Kind::Store(scratch::element(root, word), zero)]
        }));
        match keeping {
            Keeping::Bits => Table::Bits(root),
            _ => Table::Owners(root),
        }
    }

    /// Takes an element for this iteration. Returns whether no other had it.
    fn take(&self, context: &mut Context, index: Value, span: Span, block: &mut Block) -> Value {
        let program = &mut *context.program;
        let [zero, one] = [0, 1].map(|bits| program.values.word(bits));
        match self {
            Table::Bits(root) => {
                let [word, position] = program.div_rem(index, 32);
                let position = program.values.cast(position, Scalar::U32);
                let bit = program.values.binary(Op::Shl, one, position);
                let old =
                    program.atomic(scratch::element(*root, word), Combine::Or, bit, span, block);
                let was_set = program.values.binary(Op::And, old, bit);
                program.values.test(Op::Eq, was_set, zero)
            }
            Table::Owners(root) => {
                let own = program
                    .values
                    .binary(Op::Add, context.iteration.number, one);
                let entry = scratch::element(*root, index);
                let old = program.atomic(entry, Combine::Exchange, own, span, block);
                let [is_new, is_own] =
                    [zero, own].map(|owner| program.values.test(Op::Eq, old, owner));
                program.values.binary(Op::Or, is_new, is_own)
            }
            Table::Marks(marks) => {
                let meetings = marks.touch(program, index, Class::STORE, span, block);
                program
                    .values
                    .all(meetings.iter().map(|meeting| meeting.is_harmless))
            }
        }
    }
}
