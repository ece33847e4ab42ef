//! Runs tasks, and the iterations of parallel loops in a shuffled order.

use super::code::{For, Instruction, Manner, Task};
use super::machine::{Exit, Flow, Machine, fault};
use super::{Datum, FaultKind};
use crate::ir::Level;
use crate::target::GROUP_SIZE;

impl Machine<'_> {
    pub fn launch(&mut self, task: &Task) -> Flow {
        match (task.predicate, task.body.last()) {
            (Some((phase, open_until)), Some(Instruction::For(nest)))
                if self.memories[phase].data[0].bits > open_until =>
            {
                self.clear_totals(nest)
            }
            _ => _ = self.block(&task.body)?,
        }
        Ok(())
    }

    pub fn parallel(&mut self, nest: &For, count: u64) -> Flow {
        let Manner::Parallel {
            level,
            is_promised,
            strides,
        } = nest.manner
        else {
            return self.scan(nest, count);
        };
        let outer = self.clock;
        let has_barriers = self.code.has_barriers;
        match level {
            Level::Threads => self.clock.start_threads(is_promised, has_barriers),
            Level::Invocations | Level::Groups => self.clock.start_launch(is_promised),
        }
        let order = self.order(count);
        for position in 0..count {
            let counter = order.at(position);
            match level {
                Level::Invocations => self.clock.start_iteration(),
                Level::Groups => {
                    self.outcome.ran_groups = true;
                    self.clock.start_group(has_barriers, strides);
                }
                // Until the barriers are placed, no thread may count on sharing an invocation with another.
                Level::Threads if has_barriers => {
                    self.clock.invocation = Some(counter as u32 % GROUP_SIZE)
                }
                Level::Threads => self.clock.invocation = Some(counter as u32),
            }
            self.iteration(nest, counter)?;
        }
        if level == Level::Threads {
            self.clock.end_threads(&outer, has_barriers);
        }
        Ok(())
    }

    fn scan(&mut self, nest: &For, count: u64) -> Flow {
        let outer = self.clock;
        let has_barriers = self.code.has_barriers;
        self.clock.start_threads(false, has_barriers);
        for counter in 0..count {
            if has_barriers {
                self.clock.invocation = Some(counter as u32 % GROUP_SIZE);
            }
            self.iteration(nest, counter)?;
        }
        self.clock.end_threads(&outer, has_barriers);
        Ok(())
    }

    fn iteration(&mut self, nest: &For, counter: u64) -> Flow {
        self.registers[nest.counter] = Datum::exact(counter);
        match self.block(&nest.body)? {
            Exit::Next | Exit::Return => Ok(()),
            Exit::Continue(label) if label == nest.label => Ok(()),
            Exit::Break(_) | Exit::Continue(_) => Err(fault(
                FaultKind::Race,
                nest.span,
                "an iteration of a parallel loop stops the others".into(),
            )),
        }
    }

    fn order(&mut self, count: u64) -> Order {
        let Some(seed) = self.settings.shuffle.as_mut().filter(|_| count > 1) else {
            return Order {
                first: 0,
                step: 1,
                count,
            };
        };
        // Knuth's generator for MMIX.
        *seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let mut step = 1 + (*seed >> 16) % (count - 1);
        while greatest_common_divisor(step, count) != 1 {
            step += 1;
        }
        Order {
            first: (*seed >> 32) % count,
            step,
            count,
        }
    }
}

/// A permutation that needs no memory, however long the loop is.
struct Order {
    first: u64,
    step: u64,
    count: u64,
}

impl Order {
    fn at(&self, position: u64) -> u64 {
        (self.first + position * self.step) % self.count
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}
