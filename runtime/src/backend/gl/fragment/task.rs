//! Running one task: the draws over the buffers that it owns, and its store buffers in batches, rounds and a tree.

use std::ops::Range;

use super::Fragment;
use super::coarsening::Coarsening;
use super::owned::Inverse;
use super::shaders::{Form, Shader};
use super::texels::{Draft, holding};
use crate::Error;
use crate::backend::gl::driver::{Format, Pass, Shape, TEXEL, Texture, Unit};
use crate::backend::gl::fuel::LEAST_FUEL;
use crate::tables::drawing::{Drawing, Role, Section, Target};
use crate::tables::{KernelTable, Resumable, ShaderId, measure};

/// The units that a pass of the tree combines into one.
const FAN_IN: u32 = 64;
/// The most rounds between two looks at whether more are due.
const MOST_ROUNDS_AT_ONCE: u32 = 8;

/// One launch of a task.
#[derive(Clone, Copy)]
struct Run<'a> {
    kernel: &'static KernelTable,
    shader: ShaderId,
    resumable: Option<&'static Resumable>,
    drawing: &'static Drawing,
    /// The most that an iteration makes in one draw.
    operations: f32,
    args: &'a [u32],
    /// The count, two radices, and each target's base and strides.
    geometry: &'a [u32],
    /// Set while store buffers are drawn whose units take many iterations.
    coarsening: Option<Coarsening>,
}

/// As in `task.glsl`.
#[derive(Clone, Copy)]
enum Step {
    FirstRound,
    LaterRound,
    Tree,
    /// The same, and it adds what earlier batches came to.
    Root,
}

/// What the store buffer that was drawn last holds.
#[derive(Clone, Copy, Default)]
pub(super) struct StoreBuffer {
    pub(super) pages: u32,
    pub(super) units: u32,
}

impl StoreBuffer {
    /// How a pass finds a section's records.
    pub(super) fn section(self, section: &Section) -> [u32; 4] {
        [self.pages, section.first, section.records, self.units]
    }
}

impl Fragment {
    /// Links the programs of task `index` now, and not in its first launch.
    pub(super) fn link_task(
        &mut self,
        kernel: &'static KernelTable,
        index: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        let run = self.run(kernel, index, args);
        let inverses = self.inverses(&run);
        for (index, &Inverse { is_in_order, .. }) in inverses.iter().enumerate() {
            self.pipeline(run.shader(Form::Target { index, is_in_order }))?;
        }
        let without_targets = !inverses.is_empty();
        if self.has_store_buffer(run.drawing, without_targets) {
            self.pipeline(run.shader(Form::StoreBuffer { without_targets }))?;
        }
        Ok(())
    }

    pub(super) fn run_task(
        &mut self,
        kernel: &'static KernelTable,
        index: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        let run = self.run(kernel, index, args);
        let inverses = self.inverses(&run);
        // Every pass has to see the targets as they were.
        let mut drafts = Vec::new();
        for (index, inverse) in inverses.iter().enumerate() {
            drafts.push(self.draw_target(&run, index, inverse)?);
        }
        if self.has_store_buffer(run.drawing, !drafts.is_empty()) {
            self.draw_store_buffers(&run, !drafts.is_empty())?;
        }
        drafts.into_iter().try_for_each(|draft| self.adopt(draft))
    }

    fn run<'a>(&self, kernel: &'static KernelTable, index: usize, args: &'a [u32]) -> Run<'a> {
        let quirks = &self.gl.capabilities.quirks;
        let task = &kernel.tasks[index];
        let len = |buffer: usize| self.bound[buffer].as_ref().map_or(0, |bound| bound.len);
        let resumable = task.resumable_for(quirks, args, &len);
        let shader = ShaderId {
            task: index,
            is_resumable: resumable.is_some(),
        };
        let drawing = kernel.shader(shader).drawing();
        Run {
            kernel,
            shader,
            resumable,
            drawing,
            operations: measure(task.table.load.operations, args, &len),
            args,
            geometry: &args[drawing.geometry..],
            coarsening: None,
        }
    }

    /// Not if the long iterations of a texel would share what llvmpipe allows one invocation.
    pub(super) fn may_draw_targets(&self, drawing: &Drawing) -> bool {
        !(drawing.is_long && self.gl.capabilities.quirks.loop_limit.is_some())
    }

    /// A target's fragment runs the iterations of all its elements, one after another.
    fn operations_for_texel(&self, run: &Run<'_>, target: &Target) -> f32 {
        run.operations * TEXEL.div_ceil(self.memory(Some(target.0)).stride.max(1)) as f32
    }

    /// One for each target, or none if their stores have to go through the store buffer.
    fn inverses(&self, run: &Run<'_>) -> Vec<Inverse> {
        let Run {
            drawing, geometry, ..
        } = *run;
        let watchdog = self.gl.capabilities.quirks.watchdog;
        let is_too_long = |target| {
            watchdog.is_some_and(|watchdog| {
                self.operations_for_texel(run, target) > watchdog.serial_budget()
            })
        };
        if !self.may_draw_targets(drawing) || drawing.targets.iter().any(is_too_long) {
            return Vec::new();
        }
        let count = geometry[0];
        let radices = &geometry[1..drawing.digits];
        let indices = geometry[3..].as_chunks().0;
        let mut inverses = Vec::new();
        for (&Target(_, span, _), &index) in drawing.targets.iter().zip(indices) {
            match Inverse::of(count, radices, index, span) {
                Some(inverse) => inverses.push(inverse),
                None => return Vec::new(),
            }
        }
        inverses
    }

    fn draw_target(
        &mut self,
        run: &Run<'_>,
        index: usize,
        inverse: &Inverse,
    ) -> Result<Draft, Error> {
        let buffer = self.memory(Some(run.drawing.targets[index].0));
        let Inverse {
            elements,
            is_in_order,
            numbers,
        } = inverse;
        let start = buffer.offset as usize;
        let end = (buffer.offset + buffer.len) as usize;
        let [start, end] =
            [elements.start, elements.end].map(|element| element.clamp(start, end) * buffer.stride);
        let operations = self.operations_for_texel(run, &run.drawing.targets[index]);
        let draft = self.draft(buffer.texels, holding(&(start..end)))?;
        draft.draw(|pass| {
            self.draw_task(
                run,
                Form::Target {
                    index,
                    is_in_order: *is_in_order,
                },
                pass.with(numbers).costing(operations),
            )
        })?;
        Ok(draft)
    }

    pub(super) fn can_panic(&self, drawing: &Drawing) -> bool {
        drawing.has_checks || (drawing.is_long && self.gl.capabilities.quirks.loop_limit.is_some())
    }

    pub(super) fn has_store_buffer(&self, drawing: &Drawing, without_targets: bool) -> bool {
        self.can_panic(drawing)
            || drawing
                .sections(without_targets)
                .any(|section| section.role != Role::Panic)
    }

    /// Iterations do not see each other's writes, so those of one batch can be applied before the next is drawn.
    fn draw_store_buffers(&mut self, run: &Run<'_>, without_targets: bool) -> Result<(), Error> {
        let drawing = run.drawing;
        let count = run.geometry[0];
        let pages = drawing.records(without_targets).div_ceil(4);
        let inputs = drawing
            .textures
            .iter()
            .filter(|memory| memory.is_some())
            .map(|memory| self.memory(*memory));
        let coarsening = drawing
            .takes_many(without_targets)
            .then(|| Coarsening::new(&self.gl.capabilities, count, pages, run.operations, inputs));
        let run = &Run { coarsening, ..*run };
        let batch = coarsening.map_or(
            (Shape::STORE_BUFFER_PAGES / pages).max(1),
            Coarsening::batch,
        );
        // With no iterations, reductions still have their totals.
        for first in
            (0..count.max(drawing.section(Role::Totals).is_some().into())).step_by(batch as usize)
        {
            let iterations = first..count.min(first.saturating_add(batch));
            let len = iterations.len() as u32;
            let store_buffer = StoreBuffer {
                pages,
                units: coarsening
                    .map_or(len, |coarsening| coarsening.units(len))
                    .max(1),
            };
            self.draw_rounds(run, without_targets, iterations, store_buffer)?;
            if let Some(totals) = drawing.section(Role::Totals) {
                self.draw_tree(run, without_targets, totals, store_buffer, first > 0)?;
            }
        }
        Ok(())
    }

    fn draw_rounds(
        &mut self,
        run: &Run<'_>,
        without_targets: bool,
        mut iterations: Range<u32>,
        store_buffer: StoreBuffer,
    ) -> Result<(), Error> {
        let quirks = self.gl.capabilities.quirks;
        let budget = quirks.watchdog.map_or(0.0, |watchdog| watchdog.budget());
        // The first round fits one submission. Each that follows may be twice as long, as fewer iterations are left.
        let mut wanted = LEAST_FUEL.max(budget / (store_buffer.units * store_buffer.pages) as f32);
        let mut args = Vec::new();
        for round in 1u32.. {
            let mut run = *run;
            if let Some(resumable) = run.resumable {
                let mut told = resumable.round(&quirks, wanted);
                told.is_later = round > 1;
                wanted *= 2.0;
                run.args.clone_into(&mut args);
                args.extend_from_slice(&told.words());
                run.args = &args;
                run.operations = told.fuel as f32;
            }
            let run = &run;
            let step = if round == 1 {
                Step::FirstRound
            } else {
                Step::LaterRound
            };
            self.draw_store_buffer(
                run,
                without_targets,
                &iterations,
                step,
                [store_buffer, store_buffer],
            )?;
            for section in run.drawing.sections(without_targets) {
                match section.role {
                    Role::Panic if self.can_panic(run.drawing) => {
                        self.record_panic(store_buffer, section)?
                    }
                    Role::Lines => self.print(run.kernel, store_buffer, section)?,
                    Role::Words(memory) => {
                        self.store_words(store_buffer, section, &self.memory(memory).texels)?
                    }
                    Role::Update(memory, operation, stride, offsets) => {
                        self.update(
                            store_buffer,
                            section,
                            &self.memory(memory),
                            operation,
                            (stride, offsets),
                        )?;
                    }
                    Role::Panic | Role::Totals | Role::Saved => {}
                }
            }
            let Some(saved) = run.drawing.section(Role::Saved) else {
                break;
            };
            // Iterations that print go on after a panic, but not those that Rust never reaches, which may never end.
            if run.drawing.section(Role::Lines).is_some()
                && self.can_panic(run.drawing)
                && let Some(panic) = run.drawing.section(Role::Panic)
                && let Some(unit) = self.first_unit(store_buffer, panic)?
            {
                iterations.end = iterations.end.min(iterations.start + unit);
            }
            if (round.is_power_of_two() || round % MOST_ROUNDS_AT_ONCE == 0)
                && self.first_unit(store_buffer, saved)?.is_none()
            {
                break;
            }
        }
        Ok(())
    }

    fn draw_tree(
        &mut self,
        run: &Run<'_>,
        without_targets: bool,
        totals: &Section,
        mut store_buffer: StoreBuffer,
        mut has_earlier: bool,
    ) -> Result<(), Error> {
        while store_buffer.units > 1 || has_earlier {
            let next = StoreBuffer {
                pages: totals.records.div_ceil(4),
                units: store_buffer.units.div_ceil(FAN_IN),
            };
            let step = if next.units == 1 && std::mem::take(&mut has_earlier) {
                Step::Root
            } else {
                Step::Tree
            };
            self.draw_store_buffer(run, without_targets, &(0..0), step, [store_buffer, next])?;
            store_buffer = next;
        }
        self.store_words(store_buffer, totals, &self.state.clone())
    }

    fn draw_store_buffer(
        &mut self,
        run: &Run<'_>,
        without_targets: bool,
        iterations: &Range<u32>,
        step: Step,
        [last, next]: [StoreBuffer; 2],
    ) -> Result<(), Error> {
        let texels = (next.units * next.pages) as usize;
        self.store_buffers.swap(0, 1);
        if self.store_buffers[0].shape().texels() < texels {
            self.store_buffers[0] =
                Texture::new(&self.gl, Shape::store_buffer(texels), Format::StoreBuffer)?.into();
        }
        let [output, input] = self.store_buffers.clone();
        let state = self.state.clone();
        let state = state.texture();
        let numbers = [
            [
                iterations.start,
                iterations.len() as u32,
                next.pages,
                next.units,
            ],
            [
                run.geometry[1],
                run.geometry[2],
                step as u32,
                run.coarsening.map_or(0, |coarsening| coarsening.in_a_row),
            ],
        ];
        let each = iterations.len().div_ceil(next.units as usize);
        let pass = Pass::texels(&output, 0..texels)
            .costing(run.operations * each as f32)
            .layers(run.drawing.records(without_targets))
            .changing(&state);
        self.draw_task(
            run,
            Form::StoreBuffer { without_targets },
            pass.reading(&input, [last.pages, 0, 1, last.units])
                .with(&numbers),
        )
    }

    /// Adds the task's own textures and uniforms to a pass.
    fn draw_task(&mut self, run: &Run<'_>, form: Form, pass: Pass<'_>) -> Result<(), Error> {
        if pass.is_empty() {
            return Ok(());
        }
        let mut memories = Vec::with_capacity(run.drawing.textures.len());
        let mut shapes = Vec::with_capacity(run.drawing.textures.len());
        for &memory in run.drawing.textures {
            let texels = self.memory(memory).texels;
            shapes.push(texels.texture().shape().starting_at(0));
            memories.push(texels);
        }
        let apart = if memories.len() > Unit::TEXTURES {
            Unit::TEXTURES - 1
        } else {
            memories.len()
        };
        let pool = (apart < memories.len())
            .then(|| self.pool(&memories[apart..], &mut shapes[apart..]))
            .transpose()?;
        let textures = Vec::from_iter(memories[..apart].iter().map(|memory| memory.texture()));

        let pipeline = self.pipeline(run.shader(form))?;
        let pass = pass
            .unless_panicked(&self.panic, self.may_have_panicked)
            .with_textures(textures.iter().map(|texture| &**texture).chain(&pool));
        pipeline.draw(&self.gl, &pass.with_task(run.args, &shapes))?;
        pool.into_iter().for_each(|pool| self.spares.keep(pool));
        Ok(())
    }
}

impl Run<'_> {
    fn shader(&self, form: Form) -> Shader {
        Shader::Task(self.kernel.id(), self.shader, form)
    }
}
