//! Lets a group's invocations take their turns at a running total all at once.
//!
//! ```text
//! before = atomic total += v   =>   shares[i] = v; prefix sums of shares in place
//!                                   before = total + shares[i - 1]; total += shares[127]
//! ```
//!
//! Every invocation has its own copy of `total` and comes here in step, so the copies stay equal. Floats keep to shared
//! memory, so that the size of a subgroup cannot show in their rounding.

use super::Assembler;
use crate::ir::{Barrier, Collective, Combine, Feature, Kind, Op, Position, Value, Var};
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

/// Without subgroups, one invocation goes through so many shares.
const BAND: u32 = 16;

/// The variables of one scan.
#[derive(Clone, Copy)]
struct Scan {
    op: Combine,
    scalar: Scalar,
    total: Var,
    /// What the total held before this invocation's turn.
    before: Var,
    /// The shares so far of those that this invocation goes through.
    sum: Var,
}

impl Assembler<'_> {
    pub(super) fn scan(&mut self, total: Var, op: Combine, value: Value, previous: Value) {
        let function = self.define_scan(total, op, self.scalar_of(value));
        self.has_loops = true;
        self.emit(Kind::Call {
            result: Some(previous),
            function,
            arguments: vec![value],
        });
    }

    fn define_scan(&mut self, outer: Var, op: Combine, given: Scalar) -> usize {
        let name = format!("scan_{}", self.program.vars[outer.0].name);
        let value = self.param("value", Ty::Scalar(given));
        // A narrow total is scanned in 32 bits and wrapped once.
        let scalar = given.promoted();
        let has_subgroups = match scalar {
            Scalar::I32 | Scalar::U32 | Scalar::Usize => self.has(Feature::Subgroups),
            _ => self.program.values.bool(false),
        };
        let function = self.function(&name, &[value], |code| {
            let identity = code.identity(op, scalar);
            let sum = code.declare("sum", identity);
            let start = code.get_as(outer, scalar);
            let before = code.declare("before", start);
            let total = if given == scalar {
                outer
            } else {
                code.declare("total", start)
            };
            let scan = Scan {
                op,
                scalar,
                total,
                before,
                sum,
            };
            let invocation = code.position(Position::Invocation);
            let share = code.program.values.cast(value, scalar);
            code.write_share(0, invocation, share);
            code.barrier(Barrier::Control);
            code.branch(
                has_subgroups,
                |code| code.scan_by_subgroup(scan),
                |code| code.scan_in_bands(scan),
            );
            code.barrier(Barrier::Control);
            if total != outer {
                let end = code.get_as(total, given);
                code.set(outer, end);
            }
            Some(code.get_as(before, given))
        });
        self.program.functions[function].captures = vec![outer];
        function
    }

    fn get_as(&mut self, var: Var, scalar: Scalar) -> Value {
        let held = self.get(var);
        self.program.values.cast(held, scalar)
    }

    /// Nothing says which invocations form a subgroup, so the first divides the shares among whichever it has.
    fn scan_by_subgroup(&mut self, scan: Scan) {
        let subgroup = self.position(Position::Subgroup);
        let is_first = self.program.apply(Op::Eq, subgroup, 0);
        self.when(is_first, |code| {
            let one = code.program.values.usize(1);
            let members = code.subgroup(Collective::Reduce(Combine::Add, one));
            let rank = code.subgroup(Collective::ExclusiveScan(Combine::Add, one));
            let each = code.program.apply(Op::DivCeil, GROUP_SIZE, members);
            let each = code.named("each", each);
            let first = code.program.apply(Op::Mul, rank, each);
            let first = code.named("first", first);
            let end = code.program.apply(Op::Add, first, each);
            let end = code.program.apply(Op::Min, end, GROUP_SIZE);
            let end = code.named("end", end);
            code.strided("k", first..end, 1, |code, k| {
                code.add_share(scan, scan.sum, k)
            });
            let own = code.get(scan.sum);
            let earlier = code.subgroup(Collective::ExclusiveScan(scan.op, own));
            code.set(scan.sum, earlier);
            code.strided("k", first..end, 1, |code, k| code.sum_in_place(scan, k));
        });
        self.barrier(Barrier::Control);
        let last = self.program.values.usize(GROUP_SIZE - 1);
        self.add_share(scan, scan.total, last);
        let is_first = self.is_first();
        self.unless(is_first, |code| code.add_neighbour(scan));
    }

    fn scan_in_bands(&mut self, scan: Scan) {
        let invocation = self.position(Position::Invocation);
        let has_band = self.program.apply(Op::Lt, invocation, GROUP_SIZE / BAND);
        self.when(has_band, |code| {
            let first = code.program.apply(Op::Mul, invocation, BAND);
            // NVIDIA's driver 580 sums wrongly in a loop that counts from `first`.
            let band = code.range(0, BAND);
            code.strided("k", band, 1, |code, k| {
                let column = code.program.apply(Op::Add, first, k);
                code.sum_in_place(scan, column);
            });
        });
        self.barrier(Barrier::Control);
        let ends = self.range(BAND - 1, GROUP_SIZE);
        self.strided("k", ends, BAND, |code, k| {
            code.add_share(scan, scan.total, k);
            let is_earlier = code.program.apply(Op::Lt, k, invocation);
            code.when(is_earlier, |code| {
                let so_far = code.get(scan.total);
                code.set(scan.before, so_far);
            });
        });
        let within = self.program.apply(Op::Rem, invocation, BAND);
        let starts_band = self.program.apply(Op::Eq, within, 0);
        self.unless(starts_band, |code| code.add_neighbour(scan));
    }

    fn sum_in_place(&mut self, scan: Scan, column: Value) {
        self.add_share(scan, scan.sum, column);
        let sum = self.get(scan.sum);
        self.write_share(0, column, sum);
    }

    fn add_neighbour(&mut self, scan: Scan) {
        let invocation = self.position(Position::Invocation);
        let neighbour = self.program.apply(Op::Sub, invocation, 1);
        self.add_share(scan, scan.before, neighbour);
    }

    fn add_share(&mut self, scan: Scan, to: Var, column: Value) {
        let share = self.read_share(0, column, scan.scalar);
        self.accumulate(to, scan.op, share);
    }
}
