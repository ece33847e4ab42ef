//! Loops of every kind: parallel ones, groups and threads, those in order inside them, and rounds around them.

use super::Generator;
use super::features::Feature;
use super::iterators::Chain;
use super::scope::{Access, Level, Place};
use super::sharing::Surroundings;
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

pub const LOOP_DEPTH: u32 = 4;

/// How a `for` runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Schedule {
    Parallel,
    Groups,
    Threads,
    /// Inside one of those, where its rounds may or may not be independent.
    InOrder,
}

impl Generator {
    /// A parallel loop, or rounds around one.
    pub fn task(&mut self, depth: u32) -> Node {
        match self.rng.bool() {
            _ if self.scope.loop_depth > 1 || !self.chance(Feature::Rounds, 40) => {
                self.parallel_loop(depth)
            }
            true => self.serial_loop(depth, true),
            false => self.open_loop(depth, true),
        }
    }

    /// A `for` that suits the level, if there is room for one.
    pub fn any_loop(&mut self, depth: u32) -> Option<Node> {
        match self.scope.level {
            _ if self.scope.loop_depth >= LOOP_DEPTH => None,
            Level::Inner
                if self.features.is_plain && self.scope.plan.is_empty() && self.rng.percent(70) =>
            {
                None
            }
            Level::Outer if self.tasks > 0 && self.rng.bool() => Some(self.parallel_loop(depth)),
            Level::Outer => self
                .features
                .has(Feature::Rounds)
                .then(|| self.serial_loop(depth, false)),
            Level::Group if self.rng.percent(70) => Some(self.for_loop(Schedule::Threads, depth)),
            _ if self.features.is_plain || self.rng.percent(30) => {
                Some(self.for_loop(Schedule::InOrder, depth))
            }
            _ => Some(self.serial_loop(depth, false)),
        }
    }

    fn parallel_loop(&mut self, depth: u32) -> Node {
        self.tasks = self.tasks.saturating_sub(1);
        if self.scope.loop_depth > 0 {
            // Each round may run out of room anew.
            self.traits.pushes = None;
        }
        self.scoped(|this| {
            if this.scope.in_kernel {
                let is_usual = this.rng.percent(70) || this.features.has(Feature::Pipelines);
                this.scope.plan = if is_usual {
                    this.favourites.clone()
                } else {
                    this.new_plan()
                };
            }
            if !this.scope.is_kernel_body() || !this.chance(Feature::Groups, 85) {
                return this.for_loop(Schedule::Parallel, depth);
            }
            if this.rng.percent(60) {
                let threads = Size::constant(this.rng.pick(&[4, 9, 64, 128, 130, 256]));
                this.scope.plan.insert(1, threads);
            }
            this.for_loop(Schedule::Groups, depth)
        })
    }

    fn for_loop(&mut self, schedule: Schedule, depth: u32) -> Node {
        let label = self.name("'l");
        self.scoped(|this| {
            let is_outermost = this.scope.is_outer() && this.scope.is_kernel_body();
            let chain = match schedule {
                Schedule::Parallel if is_outermost && this.chance(Feature::Fields, 80) => {
                    this.cells()
                }
                _ if this.chance(Feature::Chains, 50) => {
                    this.chain(Access::Write, schedule != Schedule::InOrder)
                }
                _ => this.range(),
            };
            let is_trusted = is_outermost && this.chance(Feature::Independent, 80);
            let mut marks = String::from(match schedule {
                Schedule::Groups => "#[groups]\n",
                Schedule::Threads => "#[threads]\n",
                _ => "",
            });
            if is_trusted {
                marks += "#[independent]\n";
                this.needs.relies_on_strides = true;
                this.scope.trusted_axes = Some(this.scope.axes.len() + chain.axes.len());
            }
            let pattern = &chain.pattern;
            let (text, jump) =
                if is_outermost && marks.is_empty() && this.chance(Feature::Chains, 15) {
                    (format!("@.for_each(|{pattern}| {{\n@}});"), "return".into())
                } else {
                    let text = format!("{marks}{label}: for {pattern} in @ {{\n@}}");
                    (text, format!("continue {label}"))
                };

            this.enter(&chain);
            let around = this.share_all(schedule, &chain, is_trusted);
            this.scope.places.extend(chain.places.clone());
            if schedule != Schedule::InOrder {
                this.begin_iteration(schedule, &chain);
            }
            this.scope.jumps.push((jump, None));
            let body = this.iteration(schedule, &chain.places, &around, depth);
            let Surroundings { before, after, .. } = around;
            Node::statement(format!("{before}{text}{after}"), [chain.code, body])
        })
    }

    /// Notes that the code from here on runs for each item of the chain.
    pub fn enter(&mut self, chain: &Chain) {
        self.repeat(chain.count);
        if chain.count == Size::long().volume {
            // A nest inside would leave room for none but the smallest sizes.
            self.scope.plan.truncate(usize::from(self.rng.percent(30)));
        }
        self.scope.loop_depth += 1;
        self.scope.axes.extend(chain.axes.clone());
    }

    /// Leaves behind what iterations that run at once cannot share.
    fn begin_iteration(&mut self, schedule: Schedule, chain: &Chain) {
        let scope = &mut self.scope;
        scope.level = if schedule == Schedule::Groups {
            Level::Group
        } else {
            Level::Inner
        };
        scope.position = chain.axes.first().map(|axis| axis.text.clone());
        scope.closures.retain(|closure| !closure.mutates);
        scope.jumps.clear();
        scope.witness = None;
        self.last_wild = None;
    }

    /// The body of a loop that binds these places. It ends in a write, so that it counts.
    fn iteration(
        &mut self,
        schedule: Schedule,
        bound: &[Place],
        around: &Surroundings,
        depth: u32,
    ) -> Node {
        let may_nest = !self.scope.plan.is_empty() && self.scope.loop_depth < LOOP_DEPTH;
        let perfect = match (self.features.is_plain, self.scope.plan.len()) {
            (false, _) => 15,
            (true, 2..) => 75,
            (true, _) if self.scope.loop_depth == 1 => 60,
            (true, _) => 25,
        };
        if may_nest && around.totals.is_empty() && self.rng.percent(perfect) {
            match schedule {
                Schedule::Groups if self.rng.percent(85) => {}
                Schedule::Groups | Schedule::Threads => return self.for_loop(schedule, depth),
                _ => return self.for_loop(Schedule::InOrder, depth),
            }
        }

        let has_witness = schedule != Schedule::InOrder
            && !self.features.is_bare
            && self.scope.is_kernel_body()
            && self
                .rng
                .percent(if self.features.is_plain { 8 } else { 80 });
        let mut body = vec![self.running_totals(&around.totals)];
        body.extend(has_witness.then(|| self.new_witness()));
        body.push(self.witnesses(bound));
        let inner = depth.saturating_sub(1).max(1);
        if schedule == Schedule::Groups {
            body.extend(self.group_phases(inner));
        }
        if self.features.is_bare {
            self.fuel = u32::from(self.rng.percent(12));
        } else if self.features.is_plain {
            self.fuel = self.rng.pick(&[0, 0, 1, 1, 2, 3]);
        } else if schedule != Schedule::InOrder {
            self.fuel += 2;
        }
        if self.fuel > 0 {
            body.push(self.statements(4, inner));
        }
        if may_nest && schedule != Schedule::Groups && self.rng.percent(70) {
            match self.rng.percent(35).then(|| self.snapshot()).flatten() {
                Some(snapshot) => body.push(snapshot),
                None => body.extend(self.rng.percent(70).then(|| self.accumulator())),
            }
            body.push(self.for_loop(Schedule::InOrder, inner));
        }
        body.extend(self.special_statement());
        body.extend(self.write());
        while self
            .rng
            .percent(if self.features.is_bare { 18 } else { 30 })
        {
            body.extend(self.rng.percent(40).then(|| self.snapshot()).flatten());
            body.extend(self.write());
        }
        if let Some(witness) = self.scope.witness.clone().filter(|_| has_witness) {
            body.push(Node::statement(self.logged(&witness), []));
        }
        Node::list(body, "")
    }

    /// A group's variables, and loops over threads that pass values on through them.
    fn group_phases(&mut self, depth: u32) -> Vec<Node> {
        let threads = self
            .scope
            .plan
            .first()
            .filter(|size| size.as_constant().is_some());
        let len = threads.cloned().unwrap_or_else(|| self.small_size());
        let mut phases = Vec::from_iter(self.rng.percent(65).then(|| self.local_table(len)));
        phases.extend(self.rng.percent(75).then(|| self.accumulator()));
        for _ in 0..self.rng.pick(&[1, 2, 2, 2, 3]) {
            self.fuel = self.fuel.max(2);
            phases.extend(self.rng.percent(20).then(|| self.statement(depth)));
            phases.push(self.for_loop(Schedule::Threads, depth));
        }
        phases
    }

    /// A `for` that runs in order whatever it does, and may be left early.
    fn serial_loop(&mut self, depth: u32, holds_task: bool) -> Node {
        let label = self.name("'l");
        self.scoped(|this| {
            this.scope.plan = Vec::from_iter(this.scope.positive.last().cloned());
            let chain = match !holds_task && this.chance(Feature::Chains, 40) {
                true => this.chain(Access::Write, false),
                false => this.range(),
            };
            this.enter(&chain);
            if holds_task {
                // Each round costs a launch.
                this.needs
                    .work
                    .push(this.scope.volume * Volume::constant(500));
            }
            let mark = if this.scope.is_outer() {
                "#[serial]\n"
            } else {
                ""
            };
            let body = this.round(&label, chain.places, None, depth, holds_task);
            let text = format!("{mark}{label}: for {} in @ {{\n@}}", chain.pattern);
            Node::statement(text, [chain.code, body])
        })
    }

    pub fn open_loop(&mut self, depth: u32, holds_task: bool) -> Node {
        let (label, counter) = (self.name("'l"), self.name("w"));
        let rounds = self.rng.u32(1..if holds_task { 9 } else { 5 });
        let condition = self.expression(&Ty::Bool, 2);
        // Then only an assertion before the loop makes it end.
        let step = self
            .rng
            .choice(&self.scope.positive)
            .map(|size| format!("{size} as u32"));
        let head = match self.rng.u32(..5) {
            0 => format!("while {counter} < {rounds} && @ {{"),
            1 => format!("while let Some(true) = ({counter} < {rounds}).then_some(@) {{"),
            2 => format!("while (@ || {counter} < 3) && {counter} < {rounds} {{"),
            3 => format!("loop {{\nif {counter} >= {rounds} || @ {{ break; }}"),
            _ => format!("while {counter} < {rounds} {{"),
        };
        let body = self.counted_rounds(&label, &counter, rounds, None, depth, holds_task);
        let parts = head
            .contains('@')
            .then_some(condition)
            .into_iter()
            .chain([body]);
        let step = step.unwrap_or_else(|| "1".into());
        let text = format!("let mut {counter} = 0u32;\n{label}: {head}\n{counter} += {step};\n@}}");
        Node::statement(text, parts)
    }

    pub fn loop_with_value(&mut self, ty: &Ty, depth: u32) -> Node {
        let (label, counter) = (self.name("'l"), self.name("w"));
        let last = self.expression(ty, depth);
        let body = self.counted_rounds(&label, &counter, 2, Some(ty), depth, false);
        let head = format!("let mut {counter} = 0u32;\n{label}: loop {{\n{counter} += 1;");
        let text = format!("({{\n{head}\nif {counter} > 2 {{ break @; }}\n@}} }})");
        Node::value(ty, text, [last, body])
    }

    fn counted_rounds(
        &mut self,
        label: &str,
        counter: &str,
        rounds: u32,
        result: Option<&Ty>,
        depth: u32,
        holds_task: bool,
    ) -> Node {
        self.scoped(|this| {
            this.repeat(Volume::constant(rounds as usize));
            this.scope.loop_depth += 1;
            let bound = vec![Place::variable(counter, &Ty::U32, Access::Read)];
            this.round(label, bound, result, depth, holds_task)
        })
    }

    /// The body of a loop in order, which binds these places.
    fn round(
        &mut self,
        label: &str,
        bound: Vec<Place>,
        result: Option<&Ty>,
        depth: u32,
        holds_task: bool,
    ) -> Node {
        self.scope.places.extend(bound.clone());
        // Jumps past a loop take flags in GLSL, and would otherwise be rare.
        let leave = self.scoped(|this| {
            this.scope
                .jumps
                .retain(|(jump, _)| jump.starts_with("continue") || this.rng.bool());
            this.chance(Feature::Jumps, 40)
                .then(|| this.conditional_jump())?
        });
        self.scope.jumps.extend([
            (format!("continue {label}"), None),
            (format!("break {label}"), result.cloned()),
        ]);
        let witnesses = self.witnesses(&bound);
        let mut body = Vec::new();
        if holds_task {
            self.fuel = self.rng.u32(..2);
            body.extend((self.fuel > 0).then(|| self.statements(1, depth)));
            self.fuel = 3;
            body.push(self.task(depth));
            body.extend(
                self.rng
                    .percent(40)
                    .then(|| self.conditional_jump())
                    .flatten(),
            );
        }
        if !holds_task || self.rng.percent(40) {
            self.fuel += u32::from(self.features.is_plain && depth > 0);
            body.push(self.statements(3, depth));
            body.extend(self.special_statement());
        }
        // The braces keep what the body declares from shadowing the names in that jump.
        let body = Node::statement("{\n@}", [Node::list(body, "")]);
        Node::list([witnesses, body].into_iter().chain(leave).collect(), "")
    }
}
