//! Writes the three loops of a scan, for as many threads as have room for their shares.

use std::collections::BTreeMap;

use crate::diagnostic::Span;
use crate::ir::builder::{at, counted};
use crate::ir::{
    Block, Combine, Copier, Demand, For, Kind, Level, Op, Parallel, Place, Program, Statement,
    Value, Var, Variable,
};
use crate::types::Ty;

pub struct Scan {
    pub threads: For,
    /// The body of its inspector loop.
    pub inspector: Block,
    pub totals: BTreeMap<Var, Combine>,
    pub span: Span,
}

/// `count` of a scan's threads, from `first` on.
struct Strip<'a> {
    scan: &'a Scan,
    totals: Vec<Total>,
    first: Value,
    count: Value,
}

/// What a strip keeps for one running total.
struct Total {
    var: Var,
    op: Combine,
    identity: Value,
    /// First each thread's share, and after the scan the total that the thread starts from.
    shares: Place,
    /// The total while the shares are scanned.
    carry: Place,
}

impl Scan {
    /// The code for `count` threads from `first` on. `room` is a multiple of the group's size that holds them.
    pub fn strip(&self, program: &mut Program, first: Value, count: Value, room: u32) -> Block {
        let mut code = Vec::new();
        let declare = |(&var, &op)| Total::declare(program, var, op, room, self.span, &mut code);
        let strip = Strip {
            scan: self,
            totals: self.totals.iter().map(declare).collect(),
            first,
            count,
        };
        code.push(strip.find_shares(program));
        code.push(strip.scan_shares(program, room));
        for total in &strip.totals {
            program.transfer(total.carry.clone(), total.var.into(), self.span, &mut code);
        }
        code.push(strip.run(program));
        code
    }
}

impl Total {
    fn declare(
        program: &mut Program,
        var: Var,
        op: Combine,
        room: u32,
        span: Span,
        code: &mut Block,
    ) -> Total {
        let Variable { name, ty, .. } = program.vars[var.0].clone();
        let scalar = ty.as_scalar().expect("a total is a scalar");
        let identity = program.values.constant(scalar, op.identity(scalar));

        let array = Ty::Array(ty.clone().into(), room);
        let shares = program.declare(&format!("_{name}_shares"), array.clone(), span, code);
        let nothing = program.values.op(Op::Repeat, array, &[identity]);
        code.push(Kind::Store(shares.clone(), nothing).at(span));

        let initial = program.load(var.into(), span, code);
        let carry = program.declare(&name, ty, span, code);
        code.push(Kind::Store(carry.clone(), initial).at(span));
        Total {
            var,
            op,
            identity,
            shares,
            carry,
        }
    }

    /// Gives a thread a variable of its own, which `copier` puts in the total's place.
    fn privatise(
        &self,
        program: &mut Program,
        start: Value,
        copier: &mut Copier,
        span: Span,
        body: &mut Block,
    ) {
        let Variable { name, ty, .. } = program.vars[self.var.0].clone();
        let own = program.declare(&name, ty, span, body);
        body.push(Kind::Store(own.clone(), start).at(span));
        copier.places.insert(self.var, own);
    }
}

impl Strip<'_> {
    fn find_shares(&self, program: &mut Program) -> Statement {
        let Scan {
            threads,
            inspector,
            span,
            ..
        } = self.scan;
        let parallel = Parallel::new(Level::Threads, Demand::Proof);
        counted(
            program,
            self.count,
            Some(parallel),
            *span,
            |program, thread| {
                let mut copier = self.copier(program, thread);
                let mut body = Vec::new();
                for total in &self.totals {
                    total.privatise(program, total.identity, &mut copier, *span, &mut body);
                }
                body.extend(copier.round(program, threads.label, inspector, *span));
                for total in &self.totals {
                    let own = copier.places[&total.var].clone();
                    program.transfer(own, at(&total.shares, thread), *span, &mut body);
                }
                body
            },
        )
    }

    fn scan_shares(&self, program: &mut Program, room: u32) -> Statement {
        let span = self.scan.span;
        let parallel = Parallel {
            scans: true,
            ..Parallel::new(Level::Threads, Demand::Proof)
        };
        counted(program, room, Some(parallel), span, |program, thread| {
            let mut body = Vec::new();
            for total in &self.totals {
                let entry = at(&total.shares, thread);
                let share = program.load(entry.clone(), span, &mut body);
                let earlier = program.atomic(total.carry.clone(), total.op, share, span, &mut body);
                body.push(Kind::Store(entry, earlier).at(span));
            }
            body
        })
    }

    fn run(&self, program: &mut Program) -> Statement {
        let Scan { threads, span, .. } = self.scan;
        let parallel = threads.parallel.clone();
        counted(program, self.count, parallel, *span, |program, thread| {
            let mut copier = self.copier(program, thread);
            let mut body = Vec::new();
            for total in &self.totals {
                let earlier = program.load(at(&total.shares, thread), *span, &mut body);
                total.privatise(program, earlier, &mut copier, *span, &mut body);
            }
            body.extend(copier.round(program, threads.label, &threads.body, *span));
            body
        })
    }

    /// For a copy of the loop's code that this thread of the strip runs.
    fn copier(&self, program: &mut Program, thread: Value) -> Copier {
        let counter = self.scan.threads.counter;
        let number = program.apply(Op::Add, self.first, thread);
        program.values.copy_name(counter, number);
        Copier::with([(counter, number)])
    }
}
