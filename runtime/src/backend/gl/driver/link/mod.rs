//! Making programs, from binaries or else from text, and keeping them until the device goes.

mod binaries;
mod compile;
mod recipe;
mod uniforms;

use std::cell::{Cell, RefCell};

use glow::HasContext;

use self::binaries::Binaries;
pub(crate) use self::recipe::{Origin, Recipe};
use super::{Gl, Object};
use crate::Error;
use crate::backend::gl::context::Api;
use crate::bundle::{Binary, Key, Supply};

const LINKING: &str = "linking a shader";

/// What a context has linked, and how it links more.
pub(super) struct Linker {
    binaries: Binaries,
    supply: RefCell<Supply>,
    programs: RefCell<Vec<Linked>>,
    /// How many binaries the driver has not taken.
    refused: Cell<usize>,
    /// The first failure to write to the cache folder.
    cache_error: RefCell<Option<Error>>,
}

struct Linked {
    name: glow::Program,
    /// `None` if the driver has no binary format.
    key: Option<Key>,
    /// What it was loaded from, unless it was compiled.
    binary: Option<Binary>,
}

impl Linker {
    /// # Safety
    ///
    /// The context that `gl` was loaded from must be current.
    pub(super) unsafe fn new(gl: &glow::Context, api: Api) -> Self {
        Self {
            // SAFETY: the caller vouches for it.
            binaries: unsafe { Binaries::read(gl, api) },
            supply: Default::default(),
            programs: Default::default(),
            refused: Default::default(),
            cache_error: Default::default(),
        }
    }
}

impl Gl {
    /// Makes a program of each recipe, and has `adopt` find its uniforms. If any of that fails, none is made.
    fn link(
        &self,
        recipes: &[Recipe],
        adopt: &mut dyn FnMut(&glow::Context, glow::Program) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let gl = self.current()?;
        let mut proving = Vec::new();
        let recipes = if self.capabilities.quirks.kills_silently {
            for recipe in recipes {
                proving.push(recipe.proving());
            }
            &proving
        } else {
            recipes
        };
        let mut batch = Vec::new();
        let outcome = self.attempt(0, LINKING, || {
            self.link_batch(gl, recipes, &mut batch)?;
            batch
                .iter()
                .try_for_each(|program| self.add_to_cache(gl, program))?;
            batch.iter().try_for_each(|program| adopt(gl, program.name))
        });
        match outcome {
            Ok(()) => self.linker.programs.borrow_mut().append(&mut batch),
            Err(_) => batch
                .iter()
                .for_each(|program| self.delete(Object::Program(program.name))),
        }
        outcome
    }

    /// Each program is in `batch` from the moment that it has a name.
    fn link_batch(
        &self,
        gl: &glow::Context,
        recipes: &[Recipe],
        batch: &mut Vec<Linked>,
    ) -> Result<(), Error> {
        let mut left = Vec::new();
        for recipe in recipes {
            // SAFETY: whoever has the functions has made the context current.
            let name = unsafe { gl.create_program() }.map_err(|_| self.failure(LINKING))?;
            let position = batch.len();
            let key = self.has_binary_format().then(|| Key::of(&recipe.stages));
            batch.push(Linked {
                name,
                key,
                binary: None,
            });
            // No other error may pass for the refusal of a binary.
            self.check(LINKING)?;
            batch[position].binary = self.load(gl, &batch[position], &recipe.origin)?;
            if batch[position].binary.is_none() {
                left.push((name, recipe));
            }
        }
        self.without_driver_lock(|| self.compile(gl, &left))
    }

    /// For when nothing is left that could use them. The context may outlive the device.
    pub(super) fn delete_programs(&self) {
        self.linker
            .programs
            .take()
            .iter()
            .for_each(|program| self.delete(Object::Program(program.name)));
    }
}
