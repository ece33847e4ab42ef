//! [`Pass`]: one draw, with all that it reads and writes.

use std::ops::Range;

use super::layers::LAYERS;
use super::{Format, Texture};

/// What any fragment or point takes to find its place, read a texel and write one.
const LEAST_OPERATIONS: f32 = 256.0;

/// The texture units, of which every device has 16.
pub(crate) enum Unit {}

impl Unit {
    pub(super) const STORE_BUFFER: usize = 0;
    pub(crate) const PANIC: usize = 1;
    pub(super) const TARGET: usize = 2;
    /// Where `rs_textures` starts, and how many it can have.
    pub(super) const FIRST: usize = 3;
    pub(crate) const TEXTURES: usize = 13;
    /// `rs_sums`, which no shader has beside more than one of those.
    pub(super) const SUMS: usize = 4;
    /// `rs_stamps`, which only the check of a pass has.
    pub(super) const STAMPS: usize = 3;
    pub(super) const COUNT: usize = Self::FIRST + Self::TEXTURES;
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Blend {
    #[default]
    Replace,
    Add,
    Max,
}

pub(super) enum Primitives {
    /// A fragment for each of these texels, and for the rest of their rows.
    Texels(Range<usize>),
    Points(Range<usize>),
}

pub(crate) struct Pass<'a> {
    pub(super) output: &'a Texture,
    pub(super) primitives: Primitives,
    pub(super) layers: u32,
    /// The most that one fragment or point makes.
    pub(super) operations: f32,
    pub(super) blend: Blend,
    /// The only one that is written, if not all are.
    pub(super) channel: Option<u32>,
    /// Whether it is drawn once for each channel.
    pub(super) is_by_channel: bool,
    pub(super) inputs: [Option<glow::Texture>; Unit::COUNT],
    /// `rs_pass`, as `common.glsl` describes it.
    pub(super) numbers: [[u32; 4]; 8],
    pub(super) args: &'a [u32],
    pub(super) shapes: &'a [[u32; 4]],
}

impl<'a> Pass<'a> {
    pub(crate) fn texels(output: &'a Texture, texels: Range<usize>) -> Self {
        Self::new(output, Primitives::Texels(texels))
    }

    pub(crate) fn points(output: &'a Texture, count: u32) -> Self {
        Self::new(output, Primitives::Points(0..count as usize))
    }

    fn new(output: &'a Texture, primitives: Primitives) -> Self {
        let shape = output.shape();
        let mut numbers = [[0; 4]; 8];
        numbers[0] = [shape.shift, shape.width() - 1, shape.height, 0];
        Self {
            output,
            primitives,
            layers: 1,
            operations: LEAST_OPERATIONS,
            blend: Blend::default(),
            channel: None,
            is_by_channel: false,
            inputs: Default::default(),
            numbers,
            args: &[],
            shapes: &[],
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.range().is_empty()
    }

    /// The numbers of its texels or points.
    pub(super) fn range(&self) -> Range<usize> {
        let (Primitives::Texels(range) | Primitives::Points(range)) = &self.primitives;
        range.clone()
    }

    /// The same for some of those. Its shaders see the same numbers.
    pub(super) fn piece(&self, range: Range<usize>) -> Self {
        let primitives = match self.primitives {
            Primitives::Texels(_) => Primitives::Texels(range),
            Primitives::Points(_) => Primitives::Points(range),
        };
        Self {
            primitives,
            ..*self
        }
    }

    /// The number that the shader is to give the output's first texel.
    pub(crate) fn numbered_from(mut self, first: usize) -> Self {
        self.numbers[0][3] = first as u32;
        self
    }

    /// Sets `rs_target`.
    pub(crate) fn changing(mut self, target: &'a Texture) -> Self {
        self.numbers[1] = target.shape().starting_at(0);
        self.on(Unit::TARGET, target)
    }

    /// Sets `rs_store_buffer`.
    pub(crate) fn reading(mut self, store_buffer: &'a Texture, section: [u32; 4]) -> Self {
        self.numbers[2] = section;
        self.on(Unit::STORE_BUFFER, store_buffer)
    }

    /// Sets the numbers that are the shader's own.
    pub(crate) fn with(mut self, numbers: &[[u32; 4]]) -> Self {
        self.numbers[3..][..numbers.len()].copy_from_slice(numbers);
        self
    }

    /// Sets `rs_panic`, at which a task looks only if there can be a panic in it.
    pub(crate) fn unless_panicked(mut self, record: &'a Texture, may_be_set: bool) -> Self {
        self.numbers[7][0] = may_be_set.into();
        self.on(Unit::PANIC, record)
    }

    pub(crate) fn on(mut self, unit: usize, texture: &'a Texture) -> Self {
        self.inputs[unit] = Some(texture.name);
        self
    }

    /// Sets `rs_stamps`.
    pub(super) fn with_stamps_of(mut self, texture: &'a Texture) -> Self {
        self.inputs[Unit::STAMPS] = texture.stamps;
        self
    }

    pub(crate) fn with_textures(self, textures: impl IntoIterator<Item = &'a Texture>) -> Self {
        textures
            .into_iter()
            .zip(Unit::FIRST..)
            .fold(self, |pass, (texture, unit)| pass.on(unit, texture))
    }

    /// WebGL wants a texture of the right kind for every sampler, so one stage of floats stands for both.
    pub(crate) fn with_stages(self, stages: &'a [Texture]) -> Self {
        match stages.first().zip(stages.last()) {
            Some((first, last)) if first.format() == Format::Floats => {
                self.on(Unit::SUMS, first).on(Unit::SUMS + 1, last)
            }
            _ => self.with_textures(stages),
        }
    }

    pub(crate) fn with_task(self, args: &'a [u32], shapes: &'a [[u32; 4]]) -> Self {
        Self {
            args,
            shapes,
            ..self
        }
    }

    /// Writes up to so many layers of a store buffer.
    pub(crate) fn layers(self, most: u32) -> Self {
        Self {
            layers: most.min(LAYERS),
            ..self
        }
    }

    /// Adds to the operations of each fragment.
    pub(crate) fn costing(mut self, operations: f32) -> Self {
        self.operations += operations;
        self
    }

    pub(crate) fn blending(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    pub(super) fn without_colours(self) -> Self {
        Self {
            channel: Some(u32::MAX),
            ..self
        }
    }

    /// Has each channel drawn by itself. The shader gets its number as the first of its own.
    pub(crate) fn by_channel(self) -> Self {
        Self {
            is_by_channel: true,
            ..self
        }
    }

    /// Those for one set of layers.
    pub(super) fn draws(&self) -> u32 {
        if self.is_by_channel { 4 } else { 1 }
    }
}
