//! Takes one task through the steps to a fragment shader.

use std::collections::{BTreeMap, BTreeSet};

use super::{Drawing, Owners, Refusal, Role, hazards, notes, records, rounds, serial, survey};
use crate::analysis::axes::Axis;
use crate::analysis::effects::Effects;
use crate::analysis::work::{Bound, Estimate};
use crate::diagnostic::Span;
use crate::ir::{Block, Kind, Op, Reduction, Space, Task, Value, Values};
use crate::lower::assembly::{Assembler, Record};
use crate::lower::fills::fill_in_place;
use crate::lower::flatten::FUNCTION_ROOM;
use crate::lower::resume::spill::MOST_WORDS;
use crate::lower::resume::{Pauses, Round};
use crate::lower::{Dispatch, Lowering, Resumable, Shader, Storage, Word, memory};
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

/// A task as a loop. A serial one has a single iteration.
struct Iterations {
    counter: Value,
    count: Value,
    body: Block,
    reductions: Vec<Reduction>,
    span: Span,
}

impl Lowering<'_> {
    pub(super) fn drawn(&mut self, task: Task) -> Result<(Shader, Drawing), Refusal> {
        let one = self.program.values.usize(1);
        let is_parallel = matches!(task, Task::Parallel(..));
        let Iterations {
            counter,
            count,
            mut body,
            reductions,
            span,
        } = self.iterations(task);
        let recalled = survey::recalled(self.state, &body);
        let mut owners = Owners::default();
        if is_parallel {
            let whole = Axis {
                coordinate: counter,
                extent: count,
            };
            owners = Owners::of(self.program, self.placement, whole, &body, &recalled);
        }

        hazards::resolve(self.program, &mut body, span);
        let roles = records::write(self.program, self.state, self.sites, &mut body);
        let mut storage = memory::address(self.program, self.state, &mut body);
        fill_in_place(self.program, &mut body);
        let quota = rounds::quota(self.program, &body, is_parallel);
        if quota.is_some() {
            owners = Owners::default();
        }
        let digits = self.program.values.bind(Ty::Vector(Scalar::U32, 3));
        self.program.values.set_name(digits, "digits");
        owners.take_digits_from(self.program, digits, &mut body);
        let inputs = self.inputs(&mut body, &mut { one }, &[counter, digits], span);
        let inputs = inputs.map_err(|_| Refusal {
            span,
            needs: "more uniforms",
        })?;
        let mut uniforms = inputs.uniforms;
        let geometry = uniforms
            .iter()
            .map(|value| self.program.values[*value].ty.words())
            .sum();
        uniforms.extend([count].into_iter().chain(owners.geometry(self.program)));

        let textures = BTreeSet::from_iter(
            storage
                .keys()
                .copied()
                .chain(inputs.imports.then_some(Space::State)),
        );
        let textures = Vec::from_iter(textures);
        add_written(&mut storage, &roles);

        let mut drawing = Drawing {
            textures,
            recalled,
            remembered: 0,
            sections: survey::sections(self.program, &body, roles, quota, &owners),
            owners,
            counter,
            digits,
            geometry,
            totals: reductions
                .iter()
                .map(|reduction| self.state.slots.get(&reduction.total).copied())
                .collect(),
            has_checks: Effects::of(self.program, &body).panics,
            is_long: false,
            entry_points: Vec::new(),
        };
        drawing.remembered = survey::remembered(&drawing);
        let estimate = survey::estimate(self.program, &body, &drawing);
        let mut shader = Shader {
            span,
            notes: Vec::new(),
            is_parallel,
            dispatch: Dispatch::Direct([groups_for(&mut self.program.values, count), one]),
            group_size: 1,
            padded_group_size: 1,
            uniforms,
            storage,
            prints: false,
            body,
            panic: None,
            unrolls: false,
            load: (&estimate).into(),
            resumable: None,
        };
        if !estimate.is_brief() {
            let both = (shader.clone(), drawing.clone());
            shader.resumable = self.with_fuel(both, quota, &estimate, &reductions);
        }

        let mut laps = estimate.work.laps;
        if quota.is_some() {
            let pauses = Pauses::default();
            let spill = rounds::split(self.program, &mut shader, &mut drawing, quota, pauses);
            laps = laps + spill.laps as f32;
        }
        survey::complete(self.program, &shader.body, laps, &mut drawing);
        shader.notes = notes::of(self.program, &shader.body, &drawing, span);
        if self.placement.is_on_device(&self.program.values, count) {
            let note = "the count is known only on the device, so the host waits for it";
            shader.notes.push((span, note.into()));
        }
        self.assemble(&mut shader, &mut drawing, &reductions);
        let shader = self
            .flattened(shader, FUNCTION_ROOM)
            .map_err(|error| Refusal {
                span: error.span,
                needs: "more levels of loops",
            })?;
        Ok((shader, drawing))
    }

    /// The form whose rounds also end when the fuel does, unless its frame is too large.
    fn with_fuel(
        &mut self,
        (mut shader, mut drawing): (Shader, Drawing),
        quota: Option<u32>,
        estimate: &Estimate,
        reductions: &[Reduction],
    ) -> Option<Box<Resumable>> {
        drawing.forget_targets();
        let round = Round::append_to(self.program, &mut shader.uniforms);
        let fuel = self.program.new_global("fuel", Ty::U32);
        let pauses = round.pauses(self.program, estimate, fuel);
        let spill = rounds::split(self.program, &mut shader, &mut drawing, quota, pauses);
        if spill.words > MOST_WORDS {
            return None;
        }
        let fill = Kind::Store(fuel.into(), round.fuel);
        shader.body.insert(0, fill.at(shader.span));
        survey::complete(self.program, &shader.body, Bound::infinite(), &mut drawing);
        self.assemble(&mut shader, &mut drawing, reductions);
        Some(Box::new(Resumable {
            shader,
            drawing: Some(drawing),
            spill,
        }))
    }

    fn assemble(&mut self, shader: &mut Shader, drawing: &mut Drawing, reductions: &[Reduction]) {
        // Without such a section the shader has no check.
        let record = Record::Section(drawing.section(&Role::Panic).unwrap_or_default());
        let storage = &mut shader.storage;
        let mut assembler = Assembler::new(self.program, self.sites, storage, record, shader.span);
        let body = std::mem::take(&mut shader.body);
        shader.body = assembler.drawn(body, reductions, drawing);
        shader.panic = assembler.panic_function();
    }

    fn iterations(&mut self, task: Task) -> Iterations {
        match task {
            Task::Parallel(repeat, span) => Iterations {
                counter: repeat.counter,
                count: repeat.count,
                body: repeat.body,
                reductions: repeat
                    .parallel
                    .map_or(Vec::new(), |parallel| parallel.reductions),
                span,
            },
            Task::Serial(body, span) => {
                let mut body = self.keeping_results(body);
                serial::keep_variables_near(self.program, self.state, &mut body, span);
                Iterations {
                    counter: self.program.values.bind(Ty::USIZE),
                    count: self.program.values.usize(1),
                    body,
                    reductions: Vec::new(),
                    span,
                }
            }
        }
    }
}

/// Adds what the records write, which no statement of the shader shows any more. A texture holds nothing but bits.
fn add_written(storage: &mut BTreeMap<Space, Storage>, roles: &[Role]) {
    for space in roles.iter().filter_map(Role::space) {
        let unread = Storage {
            read: false,
            written: true,
            coherent: false,
            word: Word::Uint,
        };
        storage.entry(space).or_insert(unread).written = true;
    }
    for block in storage.values_mut() {
        block.word = Word::Uint;
    }
}

/// A draw has no groups, but by their number the runtime tells how large a task is. Even an empty loop has its totals
/// to draw.
fn groups_for(values: &mut Values, count: Value) -> Value {
    let [one, size] = [1, GROUP_SIZE].map(|number| values.usize(number));
    let groups = values.binary(Op::DivCeil, count, size);
    values.binary(Op::Max, groups, one)
}
