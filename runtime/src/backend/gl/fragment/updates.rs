//! Applies updates that iterations share, and stores of narrow scalars.
//!
//! The records meet on a *stage*, a texture with a texel for each slot, and a draw over the buffer merges that in. Only
//! floats blend, and they are exact up to 2^24, so integers go onto the stage in limbs of a few bits.

use std::ops::Range;

use super::shaders::{Shader, Stage};
use super::task::StoreBuffer;
use super::texels::holding;
use super::{Bound, Fragment};
use crate::Error;
use crate::backend::gl::driver::{Blend, Format, Pass, Texture, pieces};
use crate::tables::drawing::{Combine, Number, Operation, Section};

/// The most slots on a stage. Every device has room for a quarter of that.
const MOST_SLOTS: usize = 1 << 22;
/// The records that one gather looks through, which keeps it within llvmpipe's loops and a GPU's time limit.
const GATHERED: usize = 1 << 13;
/// What it takes for each of them.
const GATHER_OPERATIONS: f32 = 32.0;
const EXACT_IN_FLOATS: usize = 1 << 24;

/// The part of an update that one stage holds.
struct Scene<'a> {
    operation: Operation,
    target: &'a Bound,
    section: [u32; 4],
    slots: Range<usize>,
    /// Three offsets, and the stride.
    layout: [u32; 4],
}

impl Fragment {
    pub(super) fn update(
        &mut self,
        store_buffer: StoreBuffer,
        section: &Section,
        target: &Bound,
        operation: Operation,
        (stride, offsets): (u32, &[u32]),
    ) -> Result<(), Error> {
        let mut layout = [u32::MAX, u32::MAX, u32::MAX, stride];
        let bytes = target.bytes();
        layout[..offsets.len()].copy_from_slice(offsets);
        let most = MOST_SLOTS.min((self.gl.capabilities.texture_side as usize).pow(2));
        let start = bytes.start / stride as usize;
        let end = bytes.end.div_ceil(stride as usize);
        for first in (start..end).step_by(most) {
            let scene = Scene {
                operation,
                target,
                section: store_buffer.section(section),
                slots: first..end.min(first + most),
                layout,
            };
            self.play(&scene, (store_buffer.units * section.records) as usize)?;
        }
        Ok(())
    }

    /// The stages that the records are drawn onto as points. `None` if they have to be gathered.
    fn stages(&self, Operation(op, number, _): Operation) -> Option<&'static [Stage]> {
        match op {
            Combine::Exchange => Some(&[Stage::Exact]),
            _ if op == Combine::Mul || !self.gl.capabilities.float_atomics => None,
            Combine::Min | Combine::Max => Some(&[Stage::Upper, Stage::Lower]),
            _ if number == Number::Float => Some(&[Stage::Sums]),
            _ => Some(&[Stage::Limbs]),
        }
    }

    pub(super) fn update_shaders(&self, operation: Operation) -> Vec<Shader> {
        let Some(stages) = self.stages(operation) else {
            return vec![
                Shader::Gather(operation),
                Shader::Merge(operation, Stage::Exact),
            ];
        };
        let deposits = stages
            .iter()
            .map(|&stage| Shader::Deposit(operation, stage));
        deposits
            .chain([Shader::Merge(operation, stages[0])])
            .collect()
    }

    fn play(&mut self, scene: &Scene<'_>, records: usize) -> Result<(), Error> {
        let Operation(op, _, width) = scene.operation;
        match self.stages(scene.operation) {
            None => pieces(0..records, GATHERED).try_for_each(|piece| self.gather(scene, piece)),
            Some([Stage::Limbs]) => {
                // Narrower limbs take more draws of the points, but fewer merges, which cost as much as the stage is
                // large.
                let is_large = records.min(scene.slots.len() / 4) > EXACT_IN_FLOATS / 0xff;
                let bits = if op != Combine::Add {
                    1
                } else if is_large {
                    4
                } else {
                    8
                };
                for piece in pieces(0..records, EXACT_IN_FLOATS / ((1 << bits) - 1)) {
                    for lowest in (0..width).step_by(4 * bits as usize) {
                        self.stage(scene, &[Stage::Limbs], piece.clone(), [lowest, bits])?;
                    }
                }
                Ok(())
            }
            Some(stages) => self.stage(scene, stages, 0..records, [0; 2]),
        }
    }

    /// Draws the records as points onto one stage after another, each seeing those before, and merges them in.
    fn stage(
        &mut self,
        scene: &Scene<'_>,
        stages: &[Stage],
        records: Range<usize>,
        limbs: [u32; 2],
    ) -> Result<(), Error> {
        let store_buffer = self.store_buffers[0].clone();
        let mut drawn = Vec::new();
        for &stage in stages {
            let (format, blend) = match stage {
                Stage::Exact => (Format::Words, Blend::Replace),
                Stage::Sums | Stage::Limbs => (Format::Floats, Blend::Add),
                Stage::Upper | Stage::Lower => (Format::Floats, Blend::Max),
            };
            let texture = self.spare(scene.slots.len(), format)?;
            texture.clear()?;
            let pass = Pass::points(&texture, records.len() as u32)
                .reading(&store_buffer, scene.section)
                .blending(blend);
            let numbers = scene.numbers(&records, limbs, &texture);
            self.draw(
                Shader::Deposit(scene.operation, stage),
                pass.with_stages(&drawn).with(&numbers),
            )?;
            drawn.push(texture);
        }
        self.merge(scene, stages[0], drawn, limbs)
    }

    fn gather(&mut self, scene: &Scene<'_>, records: Range<usize>) -> Result<(), Error> {
        let store_buffer = self.store_buffers[0].clone();
        let stage = self.spare(scene.slots.len(), Format::Words)?;
        let pass = Pass::texels(&stage, 0..scene.slots.len())
            .reading(&store_buffer, scene.section)
            .costing(records.len() as f32 * GATHER_OPERATIONS);
        self.draw(
            Shader::Gather(scene.operation),
            pass.with(&scene.numbers(&records, [0; 2], &stage)),
        )?;
        self.merge(scene, Stage::Exact, vec![stage], [0; 2])
    }

    fn merge(
        &mut self,
        scene: &Scene<'_>,
        stage: Stage,
        drawn: Vec<Texture>,
        limbs: [u32; 2],
    ) -> Result<(), Error> {
        let stride = scene.layout[3] as usize;
        let Operation(.., width) = scene.operation;
        // A scalar may reach beyond a slot that is a byte or a word.
        let end = (scene.slots.end * stride + width as usize / 8).min(scene.target.bytes().end);
        let draft = self.draft(
            scene.target.texels.clone(),
            holding(&(scene.slots.start * stride..end)),
        )?;
        let numbers = scene.numbers(&(0..0), limbs, &drawn[0]);
        draft.draw(|pass| {
            self.draw(
                Shader::Merge(scene.operation, stage),
                pass.with_stages(&drawn).with(&numbers),
            )
        })?;
        drawn
            .into_iter()
            .for_each(|texture| self.spares.keep(texture));
        self.adopt(draft)
    }
}

impl Scene<'_> {
    /// As `update.glsl` takes them.
    fn numbers(
        &self,
        records: &Range<usize>,
        [lowest, bits]: [u32; 2],
        stage: &Texture,
    ) -> [[u32; 4]; 4] {
        let parts = [
            self.slots.start as u32,
            self.slots.len() as u32,
            records.start as u32,
            records.len() as u32,
        ];
        [
            parts,
            self.layout,
            [lowest, bits, 0, 0],
            stage.shape().starting_at(0),
        ]
    }
}
