//! What becomes of a device when the driver fails, and what it leaves behind.

mod binaries;
mod faults;
mod killer;
mod kills;
mod leaks;
mod shared_memory;
pub(crate) mod spy;
mod threads;
mod watchdog;

use crate::backend::engine::Renderers;
use crate::backend::gl::context::{self, Context, Entered};
use crate::backend::gl::needs;
use crate::{Backend, Device, DeviceOptions, Error, kernel};

const BACKENDS: [Backend; 4] = [Backend::Gl43, Backend::Es31, Backend::Gl33, Backend::Es30];

#[kernel]
fn square(x: &[u32], y: &mut [u32]) {
    for i in 0..y.len() {
        y[i] = x[i] * x[i];
    }
}

/// Where a device is opened: on a context of its own, or on one that stands for a program's.
enum Place {
    Own(Backend),
    Adopted {
        backend: Backend,
        functions: std::rc::Rc<glow::Context>,
        _entered: Entered,
        _context: Context,
    },
}

impl Place {
    /// Runs `test` with a spy in each kind of place.
    fn each(test: impl Fn(&Self)) {
        crate::launch::tests::each_of(&BACKENDS, |gpu| {
            spy::start();
            test(&Self::Own(gpu.backend()));
            spy::start();
            test(&Self::adopted(gpu.backend()));
            spy::stop();
            Ok(())
        });
    }

    fn adopted(backend: Backend) -> Self {
        let (api, shaders) = needs(backend).expect("it is a GL back end");
        let (context, functions) =
            context::find(api, shaders, Renderers::Any, |a, b| Ok((a, b))).unwrap();
        Self::Adopted {
            backend,
            functions: functions.into(),
            _entered: context.enter().unwrap(),
            _context: context,
        }
    }

    fn anew(&self) -> Self {
        match *self {
            Self::Own(backend) => Self::Own(backend),
            Self::Adopted { backend, .. } => Self::adopted(backend),
        }
    }

    fn open(&self) -> Result<Device, Error> {
        self.open_with(Device::options())
    }

    fn open_with(&self, options: DeviceOptions) -> Result<Device, Error> {
        match self {
            Self::Own(backend) => options.backend(*backend).open(),
            Self::Adopted {
                backend, functions, ..
            } => {
                let options = options.backend(*backend);
                // SAFETY: the context is current until the place is dropped, which tests do last.
                unsafe { options.adopt(functions.clone()) }
            }
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Own(backend) => format!("{backend:?}"),
            Self::Adopted { backend, .. } => format!("{backend:?}, adopted"),
        }
    }
}
