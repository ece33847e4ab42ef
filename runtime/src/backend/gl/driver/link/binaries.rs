//! Giving the driver the binaries of programs, and getting them from it.

use glow::{HasContext, ProgramBinary};

use super::{Linked, Origin};
use crate::backend::gl::context::{self, Api};
use crate::backend::gl::driver::Gl;
use crate::bundle::{Binary, Driver, Supply};
use crate::{Bundle, Error, Programs};

const LOADING: &str = "loading a program's binary";
const FETCHING: &str = "fetching a program's binary";

/// Whose binaries a context takes, and in which formats.
pub(super) struct Binaries {
    driver: Driver,
    formats: Vec<i32>,
}

impl Binaries {
    /// # Safety
    ///
    /// The context that `gl` was loaded from must be current.
    pub(super) unsafe fn read(gl: &glow::Context, api: Api) -> Self {
        let has_calls = !cfg!(target_family = "wasm")
            && (api == Api::Embedded
                || (gl.version().major, gl.version().minor) >= (4, 1)
                || gl
                    .supported_extensions()
                    .contains("GL_ARB_get_program_binary"));
        let api = if api == Api::Embedded {
            "OpenGL ES"
        } else {
            "OpenGL"
        }
        .to_owned();
        // SAFETY: the context is current and has these parameters, and the list has room for all formats.
        unsafe {
            let count = if has_calls {
                gl.get_parameter_i32(glow::NUM_PROGRAM_BINARY_FORMATS)
            } else {
                0
            };
            let mut formats = vec![0; count.max(0) as usize];
            if !formats.is_empty() {
                gl.get_parameter_i32_slice(glow::PROGRAM_BINARY_FORMATS, &mut formats);
            }
            Self {
                driver: Driver {
                    api,
                    vendor: context::string(gl, glow::VENDOR),
                    renderer: context::string(gl, glow::RENDERER),
                    version: context::string(gl, glow::VERSION),
                },
                formats,
            }
        }
    }
}

impl Gl {
    /// For a browser it is a constant, which keeps hashing and files out of the build.
    pub(super) fn has_binary_format(&self) -> bool {
        !cfg!(target_family = "wasm") && !self.linker.binaries.formats.is_empty()
    }

    fn check_binary_format(&self) -> Result<(), Error> {
        if self.has_binary_format() {
            Ok(())
        } else {
            Err(self.no_binary_format())
        }
    }

    fn no_binary_format(&self) -> Error {
        Error::NoBinaryFormat {
            driver: self.linker.binaries.driver.to_string(),
        }
    }

    /// Says where programs come from, before the first is linked.
    pub(crate) fn set_supply(&self, supply: Supply) {
        self.linker.supply.replace(supply);
    }

    /// Fills `program` from the bundle or else the cache, and returns the binary. `None` leaves it to be compiled.
    pub(super) fn load(
        &self,
        gl: &glow::Context,
        program: &Linked,
        origin: &Origin,
    ) -> Result<Option<Binary>, Error> {
        let supply = self.linker.supply.borrow();
        let driver = &self.linker.binaries.driver;
        let give_up = |reason: &dyn Fn() -> String| {
            if supply.is_strict {
                Err(origin.not_bundled(reason()))
            } else {
                Ok(None)
            }
        };
        let Some(key) = program.key.filter(|_| self.has_binary_format()) else {
            return give_up(&|| self.no_binary_format().to_string());
        };
        let cached = supply
            .cache
            .iter()
            .filter_map(|cache| cache.get(driver, key).ok().flatten());
        let mut was_refused = false;
        for binary in supply.bundle.get(driver, key).into_iter().chain(cached) {
            if self.offer(gl, program.name, &binary)? {
                return Ok(Some(binary));
            }
            self.linker.refused.update(|count| count + 1);
            was_refused = true;
        }
        give_up(&|| match was_refused {
            true => {
                format!("the driver refused its binary, which has to be made again on {driver}")
            }
            false => supply.explain_absence(driver, key),
        })
    }

    /// Says whether the driver took it. If not, the program can still be linked from text.
    fn offer(
        &self,
        gl: &glow::Context,
        program: glow::Program,
        binary: &Binary,
    ) -> Result<bool, Error> {
        if !self
            .linker
            .binaries
            .formats
            .contains(&binary.format.cast_signed())
        {
            return Ok(false);
        }
        // SAFETY: whoever has the functions has made the context current, and it has this format. Who gave the device
        // its supply has vouched that this driver made the bytes, for the shaders that the key stands for.
        let is_linked = unsafe {
            gl.program_binary(
                program,
                &ProgramBinary {
                    buffer: binary.bytes.to_vec(),
                    format: binary.format,
                },
            );
            gl.get_program_link_status(program)
        };
        // A refusal may raise an error flag too.
        match self.take_flags()? {
            Some(glow::OUT_OF_MEMORY) => {
                Err(Error::driver(format!("GL_OUT_OF_MEMORY while {LOADING}")))
            }
            flag => Ok(is_linked && flag.is_none()),
        }
    }

    /// `None` if the driver has no binary for this program.
    fn fetch(&self, gl: &glow::Context, program: glow::Program) -> Result<Option<Binary>, Error> {
        // SAFETY: whoever has the functions has made the context current. It has a format, and the program is linked.
        let len = unsafe { gl.get_program_parameter_i32(program, glow::PROGRAM_BINARY_LENGTH) };
        self.check(FETCHING)?;
        if len <= 0 {
            return Ok(None);
        }
        // SAFETY: likewise.
        let binary =
            unsafe { gl.get_program_binary(program) }.ok_or_else(|| self.failure(FETCHING))?;
        Ok(Some(Binary {
            format: binary.format,
            bytes: binary.buffer.into(),
        }))
    }

    /// Only the driver's failures are errors. Kernels run without the folder.
    pub(super) fn add_to_cache(&self, gl: &glow::Context, program: &Linked) -> Result<(), Error> {
        let supply = self.linker.supply.borrow();
        if self.has_binary_format()
            && let Linked {
                name,
                key: Some(key),
                binary: None,
            } = *program
            && let Some(cache) = &supply.cache
            && let Some(binary) = self.fetch(gl, name)?
            && let Err(error) = cache.put(
                &self.linker.binaries.driver,
                key,
                binary,
                supply.cache_bytes,
            )
        {
            self.linker.cache_error.borrow_mut().get_or_insert(error);
        }
        Ok(())
    }

    /// The binaries of all programs that have been linked.
    pub(crate) fn bundle(&self) -> Result<Bundle, Error> {
        self.check_binary_format()?;
        let gl = self.current()?;
        let mut programs = Vec::new();
        for Linked { name, key, binary } in self.linker.programs.borrow().iter() {
            let binary = if binary.is_some() {
                binary.clone()
            } else {
                self.attempt(0, FETCHING, || self.fetch(gl, *name))?
            };
            programs.push(
                key.zip(binary)
                    .ok_or_else(|| Error::driver("it gives no binary for a program"))?,
            );
        }
        Ok(Bundle::of(&self.linker.binaries.driver, programs))
    }

    pub(crate) fn programs(&self) -> Programs {
        let programs = self.linker.programs.borrow();
        let loaded = programs
            .iter()
            .filter(|program| program.binary.is_some())
            .count();
        Programs {
            loaded,
            compiled: programs.len() - loaded,
            refused: self.linker.refused.get(),
            has_binary_format: self.has_binary_format(),
            cache_error: self.linker.cache_error.borrow().clone(),
        }
    }
}
