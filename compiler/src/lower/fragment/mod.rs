//! Turns tasks into fragment shaders, which can read any texel but write only their own.
//!
//! Every write becomes a *record* of four words, which the iteration appends to a *section* of its *store buffer*. The
//! runtime draws the store buffers, and then applies each section to its buffer. Where it can tell from a texel which
//! iterations store to it, it draws the buffer itself, and the same shader keeps the records that land there.

mod hazards;
mod last_writer;
mod notes;
mod owners;
mod records;
mod refusal;
mod rounds;
mod serial;
mod survey;
#[cfg(test)]
mod tests;
mod usize_updates;

use std::collections::BTreeSet;

use super::assembly::{Assembler, Record};
use super::flatten::{FUNCTION_ROOM, flatten};
use super::state::State;
use super::{Accumulator, Dispatch, Lowered, Lowering, Shader, Word, memory};
use crate::analysis::effects::Effects;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Combine, For, Kind, Op, Plan, Program, Reduction, Sites, Space, Task, Value,
    Values,
};
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

pub use self::last_writer::drop_elections;
pub use self::owners::Owners;
pub(super) use self::records::append;
pub use self::refusal::{Refusal, refusal};
pub use self::usize_updates::gather_usize_updates;

/// The words of a record after the one that says where they go.
pub const PAYLOAD: usize = 3;

/// What a task's fragment shader has besides its [`Shader`].
pub struct Drawing {
    /// The memory that it reads, in the order of its textures.
    pub textures: Vec<Space>,
    /// The memory of which an iteration may read what it has stored itself, and how many stores it has to remember.
    pub recalled: BTreeSet<Space>,
    pub remembered: u32,
    /// By the number in [`Space::StoreBuffer`].
    pub sections: Vec<Section>,
    pub owners: Owners,
    /// The iteration's number, and its digits.
    pub counter: Value,
    pub digits: Value,
    /// The uniform word at which the count lies, followed by [`Owners::geometry`].
    pub geometry: u32,
    /// Each reduction's word in the state.
    pub totals: Vec<Option<u32>>,
    /// Each reduction's variable.
    pub accumulators: Vec<Accumulator>,
    pub has_checks: bool,
    /// Whether it relies on the tasks before it, and so must do nothing once one has panicked.
    pub is_predicated: bool,
    /// Whether an iteration may loop for long.
    pub is_long: bool,
    /// If so, what a fragment does after its iterations.
    pub epilogue: Block,
}

pub struct Section {
    pub role: Role,
    /// Where it starts among an iteration's records, and how many it has room for.
    pub first: u32,
    pub records: u32,
    /// The position of its buffer among [`Owners::targets`].
    pub target: Option<usize>,
}

/// What a section's records mean. One that starts with zero is empty.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// As `Words` for the state, with a record for each reduction.
    Totals,
    /// The panic record.
    Panic,
    /// What an iteration needs to go on in the next round.
    Saved,
    /// A one, and then the next words of a printed line.
    Lines,
    /// A word's address times four, plus the number of words that follow.
    Words(Space),
    /// A slot plus one, and then a value for each offset.
    Update(Update),
}

/// Combines values with the scalars at the bytes `slot * stride + offset`.
#[derive(Clone, PartialEq)]
pub struct Update {
    pub space: Space,
    /// `Exchange` for the store of a narrow scalar.
    pub op: Combine,
    pub scalar: Scalar,
    pub stride: u32,
    pub offsets: Vec<u32>,
}

impl Update {
    fn is_narrow_store(&self) -> bool {
        self.op == Combine::Exchange && self.scalar.is_narrow()
    }
}

impl Role {
    /// The memory that it writes.
    pub fn space(&self) -> Option<Space> {
        match self {
            Role::Words(space) | Role::Update(Update { space, .. }) => Some(*space),
            _ => None,
        }
    }
}

impl Drawing {
    /// The number of the section that has this role.
    pub fn section(&self, role: &Role) -> Option<usize> {
        self.sections
            .iter()
            .position(|section| section.role == *role)
    }

    /// Whether such records are stores that the iteration may read again.
    pub fn remembers(&self, role: &Role) -> bool {
        let is_store = match role {
            Role::Words(_) => true,
            Role::Update(update) => update.is_narrow_store(),
            _ => false,
        };
        is_store
            && role
                .space()
                .is_some_and(|space| self.recalled.contains(&space))
    }
}

pub fn lower(
    program: &mut Program,
    mut plan: Plan,
    placement: &mut Placement,
    sites: &mut Sites,
) -> Result<(Lowered, Vec<Drawing>), Refusal> {
    // No task gathers totals here, so they cross to the next like any value.
    let no_shapes = Vec::from_iter(plan.tasks.iter().map(|_| None));
    let state = State::lay_out(program, &plan, placement, &no_shapes);
    fetch_counts(program, placement, &mut plan);
    let checked_serially = super::has_serial_checks(program, &plan);
    let mut lowered = Vec::new();
    for task in std::mem::take(&mut plan.tasks) {
        let mut lowering = Lowering {
            program,
            plan: &plan,
            placement,
            state: &state,
            sites,
            checked_serially,
            tunes: false,
        };
        lowered.push(lowering.drawn(task)?);
    }
    let (shaders, drawings) = lowered.into_iter().unzip();
    Ok((
        Lowered {
            host: plan.host,
            shaders,
            slots: state.slots,
            state_words: state.log,
            log: state.log,
        },
        drawings,
    ))
}

/// There is no indirect draw, so the host waits for a count that the device computed.
fn fetch_counts(program: &Program, placement: &mut Placement, Plan { host, tasks, .. }: &mut Plan) {
    ir::rewrite(host, &mut |statement, block| {
        if let Kind::Launch(task) = statement.kind
            && let Task::Parallel(repeat, _) = &tasks[task]
            && placement.is_on_device(&program.values, repeat.count)
        {
            block.push(
                Kind::Fetch(placement.sources(&program.values, [repeat.count])).at(statement.span),
            );
        }
        block.push(statement);
    });
}

/// A draw has no groups, but by their number the runtime tells how large a task is. Even an empty loop has its totals to draw.
fn groups_for(values: &mut Values, count: Value) -> Value {
    let [one, size] = [1, GROUP_SIZE].map(|number| values.usize(number));
    let groups = values.binary(Op::DivCeil, count, size);
    values.binary(Op::Max, groups, one)
}

impl Lowering<'_> {
    fn drawn(&mut self, task: Task) -> Result<(Shader, Drawing), Refusal> {
        let one = self.program.values.usize(1);
        let is_parallel = matches!(task, Task::Parallel(..));
        let (counter, count, mut body, reductions, span) = self.iteration(task);
        let recalled = survey::recalled(self.state, &body);
        let mut owners = Owners::default();
        if is_parallel {
            owners = Owners::of(self.program, self.placement, counter, &body, &recalled);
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
        let is_predicated =
            !is_parallel || self.checked_serially || textures.contains(&Space::State);
        let textures = Vec::from_iter(textures);
        for space in roles.iter().filter_map(Role::space) {
            let unread = memory::Storage {
                read: false,
                written: true,
                coherent: false,
                word: Word::Uint,
            };
            storage.entry(space).or_insert(unread).written = true;
        }
        storage
            .values_mut()
            .for_each(|storage| storage.word = Word::Uint);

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
            is_predicated,
            is_long: false,
            accumulators: Vec::new(),
            epilogue: Vec::new(),
        };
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
        };
        Ok((shader, drawing))
    }

    /// A serial task is a loop of one iteration.
    fn iteration(&mut self, task: Task) -> (Value, Value, Block, Vec<Reduction>, Span) {
        match task {
            Task::Parallel(
                For {
                    counter,
                    count,
                    body,
                    parallel,
                    ..
                },
                span,
            ) => (
                counter,
                count,
                body,
                parallel
                    .map(|parallel| parallel.reductions)
                    .unwrap_or_default(),
                span,
            ),
            Task::Serial(body, span) => {
                let mut body = self.keeping_results(body);
                serial::keep_variables_near(self.program, self.state, &mut body, span);
                (
                    self.program.values.bind(Ty::USIZE),
                    self.program.values.usize(1),
                    body,
                    Vec::new(),
                    span,
                )
            }
        }
    }
}
