//! The tally of a fragment back end: each pass stamps its texels, and a check of the stamps counts it.
//!
//! A fragment can write only to its own texel, and a GPU that draws in tiles may lose any of them. So every texture gets a depth
//! buffer, to which each fragment writes the pass's stamp as its last act. Points reach only some texels, so after them a
//! triangle that writes no colour stamps all. At each texel GL keeps that behind the points.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use glow::{HasContext, PixelUnpackData, TEXTURE_2D};

use super::Proof;
use crate::Error;
use crate::backend::gl::context::Shaders;
use crate::backend::gl::driver::pass::Primitives;
use crate::backend::gl::driver::state::Target;
use crate::backend::gl::driver::{
    Format, Gl, Origin, Pass, Pipeline, Pixels, Recipe, Shape, Texture, Unit, pieces,
};

/// Stamps run from 1 to this. They are four steps of a 16-bit depth apart, so no rounding mixes two up.
const STAMPS: u32 = 16_383;
/// The texels that one vertex of the check looks at.
const CHECKED: usize = 64;
/// What it takes to stamp a texel, or to look at its stamp.
const TEXEL_OPERATIONS: f32 = 16.0;

pub(super) const EPILOGUE: &str = "
void main() {
    rs_main();
    gl_FragDepth = float(rs_pass[7].y) / 16384.0;
}
";

const HEAD: &str = "\
#ifdef GL_ES
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
#endif
uniform uvec4 rs_pass[8];
";

const COVER: [&str; 2] = [
    "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }\n",
    "void main() {}\n",
];

/// The first point carries the tally plus one, and any that misses a stamp then covers it with the tally as it was.
/// `rs_pass[3]` has the first texel, the end, the stamp and the texels for a vertex, and `rs_pass[4]` the texture's shape.
const CHECK: [&str; 2] = [
    "\
uniform sampler2D rs_stamps;
uniform usampler2D rs_target;
flat out uint rs_tally;

void main() {
    uvec4 asked = rs_pass[3], shape = rs_pass[4];
    uint first = asked.x + uint(gl_VertexID) * asked.w, whole = 1u;
    for (uint at = first; at < min(first + asked.w, asked.y); at++) {
        float depth = texelFetch(rs_stamps, ivec2(at & shape.y, at >> shape.x), 0).x;
        if (uint(depth * 16384.0 + 0.5) != asked.z) whole = 0u;
    }
    rs_tally = texelFetch(rs_target, ivec2(0), 0).x + whole;
    vec2 corner = 1.0 / vec2(rs_pass[0].y + 1u, rs_pass[0].z) - 1.0;
    gl_Position = vec4(gl_VertexID == 0 || whole == 0u ? corner : vec2(4.0), 0.0, 1.0);
    gl_PointSize = 1.0;
}
",
    "\
flat in uint rs_tally;
layout(location = 0) out uvec4 rs_out;

void main() { rs_out = uvec4(rs_tally, 0u, 0u, 0u); }
",
];

pub(crate) struct PassTally {
    /// No pass may read what it draws, so even and odd tallies have a texture each.
    textures: [Texture; 2],
    /// [`COVER`] and [`CHECK`].
    pipelines: OnceCell<Vec<Pipeline>>,
}

impl PassTally {
    /// Has the context's work prove itself for as long as the result lives, if the driver makes that necessary.
    pub(crate) fn start(gl: &Rc<Gl>) -> Result<Option<Rc<Self>>, Error> {
        if !gl.capabilities.quirks.kills_silently {
            return Ok(None);
        }
        let first = Proof::first_tally();
        let texture = || {
            let texture = Texture::new(gl, Shape::holding(gl, 1), Format::Words)?;
            texture
                .write(0, bytemuck::bytes_of(&[first, 0, 0, 0]))
                .map(|()| texture)
        };
        let tally = Rc::new(Self {
            textures: [texture()?, texture()?],
            pipelines: OnceCell::new(),
        });
        gl.proof.passes.get_or_init(|| Rc::downgrade(&tally));
        gl.proof.expect(first);
        Ok(Some(tally))
    }

    fn gl(&self) -> &Gl {
        &self.textures[0].gl
    }

    fn holding(&self, tally: u32) -> &Texture {
        &self.textures[tally as usize % 2]
    }

    /// What a pass takes beyond its own draws, in the same submission.
    pub(in super::super) fn stamping_operations(pass: &Pass<'_>) -> f32 {
        match pass.primitives {
            Primitives::Texels(_) => 0.0,
            Primitives::Points(_) => pass.output.shape().texels() as f32 * TEXEL_OPERATIONS,
        }
    }

    /// Queues a pass, and what proves it. No flush comes before its stamps are drawn. They last, so their check can be cut.
    #[cold]
    pub(in super::super) fn draw(&self, pipeline: &Pipeline, pass: &Pass<'_>) -> Result<(), Error> {
        let gl = self.gl();
        let cover = &self.pipelines()?[0];
        let operations = CHECKED as f32 * TEXEL_OPERATIONS;
        let most = gl
            .capabilities
            .quirks
            .watchdog
            .map_or(usize::MAX, |watchdog| {
                CHECKED.saturating_mul(watchdog.most_invocations(operations) as usize)
            });
        for layers in pass.output.layer_sets(pass.layers) {
            let stamp = gl.proof.expected.get() % STAMPS + 1;
            pipeline.queue(gl, pass, layers, stamp)?;
            let stamped = match &pass.primitives {
                Primitives::Texels(texels) => texels.clone(),
                Primitives::Points(_) => {
                    let all = 0..pass.output.shape().texels();
                    let stamping = Pass::texels(pass.output, all.clone()).without_colours();
                    cover.queue(gl, &stamping, 0..1, stamp)?;
                    gl.note_command()?;
                    all
                }
            };
            for piece in pieces(stamped, most) {
                gl.make_time_for(piece.len().div_ceil(CHECKED) as f32, operations)?;
                self.count(pass.output, piece, stamp)?;
                gl.note_command()?;
            }
        }
        Ok(())
    }

    pub(super) fn send_receipt(&self) -> Result<(), Error> {
        self.count(self.holding(self.gl().proof.expected.get()), 0..0, 0)
    }

    /// Adds one to the tally if these texels all bear the stamp.
    fn count(&self, texture: &Texture, texels: Range<usize>, stamp: u32) -> Result<(), Error> {
        let gl = self.gl();
        let before = gl.proof.expected.get();
        let after = before.wrapping_add(1);
        let asked = [
            texels.start as u32,
            texels.end as u32,
            stamp,
            CHECKED as u32,
        ];
        let pass = Pass::points(
            self.holding(after),
            texels.len().div_ceil(CHECKED).max(1) as u32,
        )
        .changing(self.holding(before))
        .with_stamps_of(texture)
        .with(&[asked, texture.shape().starting_at(0)]);
        self.pipelines()?[1].queue(gl, &pass, 0..1, 0)?;
        gl.proof.expect(after);
        Ok(())
    }

    /// Has the device copy the tally to the end of a download, and returns what it should be. The receipt before it makes
    /// that a new number, so no earlier copy passes for this one.
    pub(in super::super) fn copy_to(
        &self,
        download: glow::Buffer,
        offset: usize,
    ) -> Result<u32, Error> {
        let proof = &self.gl().proof;
        self.send_receipt()?;
        let expected = proof.expected.get();
        self.holding(expected).pack(0..1, download, offset)?;
        proof.is_receipt_due.set(false);
        Ok(expected)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        Pixels::of(&[(&self.textures[0], 0..0)])?.read(|_| ())
    }

    pub(super) fn pipelines(&self) -> Result<&[Pipeline], Error> {
        if let Some(pipelines) = self.pipelines.get() {
            return Ok(pipelines);
        }
        let version = self.gl().capabilities.api.version_line(Shaders::Fragment);
        let recipe = |[vertex, fragment]: [&str; 2], name: &str| {
            let source = |stage| [version, HEAD, stage].concat();
            Recipe::drawing(
                [source(vertex), source(fragment)],
                Origin::Shared(name.into(), None),
            )
        };
        let recipes = [recipe(COVER, "Stamp"), recipe(CHECK, "Check")];
        let linked = self.gl().link_pipelines(&recipes)?;
        Ok(self.pipelines.get_or_init(|| linked))
    }
}

impl Texture {
    /// Gives its framebuffer a depth buffer.
    pub(in super::super) fn attach_stamps(&mut self) -> Result<(), Error> {
        const ALLOCATING: &str = "allocating a depth buffer";
        let context = self.gl.clone();
        // SAFETY: the context is current.
        let name = unsafe { context.current()?.create_texture() }
            .map_err(|_| context.failure(ALLOCATING))?;
        self.stamps = Some(name);
        let gl = self.bind_framebuffer()?;
        context.bind_texture(gl, Unit::STAMPS, TEXTURE_2D, Some(name));
        context.activate_unit(gl, Unit::STAMPS);
        context.bind_buffer(gl, Target::Unpack, None);
        context.check_for_safety(ALLOCATING)?;
        // SAFETY: the context is current, both objects are bound, and no data is passed.
        unsafe {
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.tex_parameter_i32(TEXTURE_2D, filter, glow::NEAREST as i32);
            }
            gl.tex_image_2d(
                TEXTURE_2D,
                0,
                glow::DEPTH_COMPONENT16 as i32,
                self.shape().width() as i32,
                self.shape().height as i32,
                0,
                glow::DEPTH_COMPONENT,
                glow::UNSIGNED_SHORT,
                PixelUnpackData::Slice(None),
            );
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::DEPTH_ATTACHMENT,
                TEXTURE_2D,
                Some(name),
                0,
            );
        }
        Ok(())
    }
}
