//! Takes one task through the steps to a fragment shader.

use std::collections::{BTreeMap, BTreeSet};

use super::{Drawing, Owners, Refusal, Role, hazards, notes, records, rounds, serial, survey};
use crate::analysis::axes::Axis;
use crate::analysis::effects::Effects;
use crate::analysis::work::Estimate;
use crate::diagnostic::Span;
use crate::ir::{Block, Op, Reduction, Space, Task, Value, Values};
use crate::lower::assembly::{Assembler, Record};
use crate::lower::flatten::{FUNCTION_ROOM, flatten};
use crate::lower::{Dispatch, Lowering, Shader, Storage, Word, memory};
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
        let mut roles = records::write(self.program, self.state, self.sites, &mut body);
        let mut storage = memory::address(self.program, self.state, &mut body);
        let quota = rounds::split(self.program, &mut body, &mut roles, is_parallel);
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
            accumulators: Vec::new(),
            epilogue: Vec::new(),
        };
        let load = (&Estimate::of(self.program, &body)).into();
        survey::complete(self.program, &body, &mut drawing);
        let mut notes = notes::of(self.program, &body, &drawing, span);
        if self.placement.is_on_device(&self.program.values, count) {
            notes.push((
                span,
                "the count is known only on the device, so the host waits for it".into(),
            ));
        }

        // Without such a section the shader has no check.
        let record = Record::Section(drawing.section(&Role::Panic).unwrap_or_default());
        let mut assembler = Assembler::new(self.program, self.sites, &mut storage, record, span);
        (body, drawing.accumulators) = assembler.drawn(body, &reductions);
        if drawing.is_long {
            drawing.epilogue = assembler.drawn_epilogue();
        }
        let panic = assembler.panic_function();
        flatten(self.program, &mut body, FUNCTION_ROOM).map_err(|error| Refusal {
            span: error.span,
            needs: "more levels of loops",
        })?;
        let grid = [groups_for(&mut self.program.values, count), one];
        let shader = Shader {
            span,
            notes,
            is_parallel,
            dispatch: Dispatch::Direct(grid),
            group_size: 1,
            padded_group_size: 1,
            uniforms,
            storage,
            prints: false,
            body,
            panic,
            unrolls: false,
            load,
        };
        Ok((shader, drawing))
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
