//! The programs of this back end: the passes that a task's text can become, and those that all kernels share.

use std::fmt::Write;
use std::rc::Rc;

use super::Fragment;
use super::include::include_glsl;
use super::owned::gcd;
use crate::backend::gl::context::{Api, Shaders};
use crate::backend::gl::driver::{Capabilities, Origin, Pass, Pipeline, Recipe, TEXEL};
use crate::tables::drawing::{Drawing, Operation, Role, Target};
use crate::tables::{KernelTable, ShaderId};
use crate::{Error, Task};

const COMMON: &str = include_glsl!("common.glsl");
const COPY: &str = include_glsl!("copy.glsl");
const COVER: &str = include_glsl!("cover.glsl");
const POINTS: &str = include_glsl!("points.glsl");
const UPDATE: &str = include_glsl!("update.glsl");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shader {
    /// With its kernel's id.
    Task(u32, ShaderId, Form),
    Copy,
    CopySection,
    Words,
    First,
    /// Points onto a stage.
    Deposit(Operation, Stage),
    Gather(Operation),
    Merge(Operation, Stage),
}

/// What a task's pass draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    StoreBuffer {
        without_targets: bool,
    },
    /// `is_in_order` if the fastest digit counts neighbours, and each further one larger steps, all upwards.
    Target {
        index: usize,
        is_in_order: bool,
    },
}

/// What a stage holds for a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Exact,
    Sums,
    Limbs,
    /// Half of the key of an extreme.
    Upper,
    Lower,
}

impl Fragment {
    pub(super) fn draw(&mut self, shader: Shader, pass: Pass<'_>) -> Result<(), Error> {
        if pass.is_empty() {
            Ok(())
        } else {
            self.pipeline(shader)?.draw(&self.gl, &pass)
        }
    }

    pub(super) fn pipeline(&mut self, shader: Shader) -> Result<Rc<Pipeline>, Error> {
        let position = match self.position(shader) {
            Ok(position) => return Ok(self.pipelines[position].1.clone()),
            Err(free) => free,
        };
        debug_assert!(
            self.running.map_or(shader == Shader::Copy, |kernel| self
                .needs(kernel)
                .contains(&shader)),
            "warming would have missed {shader:?}"
        );
        self.link(&[(shader, self.running)])?;
        Ok(self.pipelines[position].1.clone())
    }

    /// Where its pipeline is, or else belongs.
    pub(super) fn position(&self, shader: Shader) -> Result<usize, usize> {
        self.pipelines
            .binary_search_by_key(&shader, |(known, _)| *known)
    }

    /// Each shader comes with the kernel that needs it, if one does.
    #[cold]
    pub(super) fn link(
        &mut self,
        shaders: &[(Shader, Option<&'static KernelTable>)],
    ) -> Result<(), Error> {
        let mut recipes = Vec::new();
        for &(shader, kernel) in shaders {
            recipes.push(self.recipe(shader, kernel));
        }
        let linked = self.gl.link_pipelines(&recipes)?;
        for (&(shader, _), pipeline) in shaders.iter().zip(linked) {
            let (Ok(position) | Err(position)) = self.position(shader);
            self.pipelines.insert(position, (shader, Rc::new(pipeline)));
        }
        Ok(())
    }

    fn recipe(&self, shader: Shader, kernel: Option<&'static KernelTable>) -> Recipe {
        let api = self.gl.capabilities.api;
        let (Shader::Task(_, id, form), Some(kernel)) = (shader, kernel) else {
            return Recipe::drawing(
                shared_sources(&self.gl.capabilities, shader),
                Origin::Shared(format!("{shader:?}"), kernel),
            );
        };
        let task = kernel.shader(id);
        let source = source(api, task, form, Some(&self.gl.capabilities));
        Recipe::drawing(
            [
                [api.version_line(Shaders::Fragment), COVER].concat(),
                source,
            ],
            Origin::Task(kernel, task),
        )
    }
}

/// A task's shader for the first of its passes, as they usually are.
pub(crate) fn task_source(api: Api, task: &Task) -> String {
    let form = match task.drawing().targets {
        [] => Form::StoreBuffer {
            without_targets: false,
        },
        _ => Form::Target {
            index: 0,
            is_in_order: false,
        },
    };
    source(api, task, form, None)
}

fn source(api: Api, task: &Task, form: Form, driver: Option<&Capabilities>) -> String {
    let has_loop_limit = driver.is_some_and(|driver| driver.quirks.loop_limit.is_some());
    let drawing = task.drawing();
    let mut defines = driver.map_or(String::new(), |driver| driver.quirks.defines());
    let mut define = |applies: bool, definition: &str| {
        _ = applies.then(|| writeln!(defines, "#define {definition}"))
    };
    define(true, &format!("RS_DIGITS {}", drawing.digits));
    match form {
        Form::StoreBuffer { without_targets } => {
            let is_many = drawing.takes_many(without_targets);
            define(without_targets, "RS_TARGETS_ARE_DRAWN");
            define(is_many, "RS_MANY");
            define(drawing.section(Role::Totals).is_some(), "RS_TOTALS");
            define(is_many && drawing.targets.is_empty(), "RS_STREAMING");
            define(drawing.is_long && has_loop_limit, "LOOP_LIMIT");
            define(drawing.section(Role::Lines).is_some(), "RS_PRINTS");
            drawing
                .section(Role::Saved)
                .into_iter()
                .for_each(|section| define(true, &format!("RS_SAVED {}u", section.first)));
        }
        Form::Target { index, is_in_order } => {
            let Target(buffer, span, is_one_word) = drawing.targets[index];
            let stride = task
                .bindings()
                .iter()
                .find(|binding| binding.table.buffer == buffer)
                .map_or(1, |binding| binding.stride());
            let [texel, element] =
                [TEXEL as u32, stride].map(|bytes| bytes / gcd(stride, TEXEL as u32));
            define(true, &format!("RS_TARGET {index}"));
            let elements = (texel + element - 2) / element + 1;
            for (name, number) in [
                ("SPAN", span),
                ("TEXEL_GRAINS", texel),
                ("ELEMENT_GRAINS", element),
                ("ELEMENTS", elements),
            ] {
                define(true, &format!("RS_{name} {number}u"));
            }
            define(is_one_word, "RS_ONE_WORD");
            define(index == 0, "RS_STREAMING");
            define(is_in_order, "RS_IN_ORDER");
        }
    }
    let before = include_glsl!("task.glsl");
    let after = include_glsl!("main.glsl");
    [
        api.version_line(Shaders::Fragment),
        "#define RS_FRAGMENT\n",
        &defines,
        COMMON,
        before,
        task.table.glsl,
        after,
    ]
    .concat()
}

impl Drawing {
    /// Whether a unit of the store buffer can take many iterations, as it has nothing to keep for each.
    pub(super) fn takes_many(&self, without_targets: bool) -> bool {
        !self.is_long
            && self
                .sections(without_targets)
                .all(|section| matches!(section.role, Role::Totals | Role::Panic))
    }
}

/// The vertex and the fragment shader.
fn shared_sources(driver: &Capabilities, shader: Shader) -> [String; 2] {
    let update = |Operation(op, number, width), stage: Stage| {
        let op = op as u32;
        let number = number as u32;
        let stage = format!("{stage:?}").to_ascii_uppercase();
        format!(
            "#define RS_OP {op}\n#define RS_NUMBER {number}\n#define RS_WIDTH {width}\n#define RS_{stage}\n{UPDATE}"
        )
    };
    let version = driver.api.version_line(Shaders::Fragment);
    let defines = driver.quirks.defines() + "#define RS_FRAGMENT\n";
    let cover = |head: &str, main| {
        [
            [version, COVER].concat(),
            [version, &defines, COMMON, head, main].concat(),
        ]
    };
    let points = |head: &str, blends: bool| {
        let dot = [
            version,
            if blends { "#define RS_BLENDS\n" } else { "" },
            COMMON,
            include_glsl!("dot.glsl"),
        ];
        [[version, COMMON, head, POINTS].concat(), dot.concat()]
    };
    match shader {
        Shader::Copy => cover("", COPY),
        Shader::CopySection => cover("#define RS_FROM_SECTION\n", COPY),
        Shader::Words => points("#define RS_WORDS\n", false),
        Shader::First => points("#define RS_FIRST\n", false),
        Shader::Deposit(operation, stage) => {
            points(&update(operation, stage), stage != Stage::Exact)
        }
        Shader::Gather(operation) => cover(
            &update(operation, Stage::Exact),
            include_glsl!("gather.glsl"),
        ),
        Shader::Merge(operation, stage) => {
            cover(&update(operation, stage), include_glsl!("merge.glsl"))
        }
        Shader::Task(..) => unreachable!("a task's shader is its own"),
    }
}
