//! Sharing a thread with other users of OpenGL, which has one current context for all of them.

use std::cell::Cell;
use std::marker::PhantomData;

use super::platform::{self, Adapter, Binding, Identity, Native};
use super::{Api, functions};
use crate::Error;

// With no destructors of their own, these can still be read while other thread-locals drop their devices.
thread_local! {
    /// The context that was last switched to here, while it lives. It tells ours from foreign ones, not what is current.
    static OURS: Cell<Option<Identity>> = const { Cell::new(None) };
    /// How many [`Entered`] there are.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// How many [`Context`]s there are.
    static ALIVE: Cell<usize> = const { Cell::new(0) };
}

/// Names the context that is current on this thread, whoever made it.
pub(crate) fn current_identity() -> Option<Identity> {
    platform::current_identity()
}

/// A context that Vitric made. It never leaves its thread.
pub(crate) struct Context(Native);

impl Context {
    /// Makes a context, enters it and loads its functions.
    pub(super) fn open(
        adapter: &'static Adapter,
        api: Api,
        version: (u8, u8),
    ) -> Result<(Self, glow::Context, Entered), String> {
        let context = Self(adapter.create(api, version)?);
        ALIVE.set(ALIVE.get() + 1);
        let entered = context.enter().map_err(|error| error.to_string())?;
        // SAFETY: the context is current, and the addresses are its own.
        let functions = unsafe { functions::load(|name| context.0.function(name)) }?;
        Ok((context, functions, entered))
    }

    /// Directs this thread's GL calls to this context, for as long as the result lives. These may nest, with the same
    /// context or another, if the inner one is dropped first.
    ///
    /// Each call asks the platform, which through glvnd is a system call: enter once for a run of GL calls.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Entered, Error> {
        let on_leaving = if self.0.is_current() {
            Leaving::Stay
        } else {
            self.switch()?
        };
        DEPTH.set(DEPTH.get() + 1);
        Ok(Entered {
            on_leaving,
            _thread: PhantomData,
        })
    }

    #[cold]
    fn switch(&self) -> Result<Leaving, Error> {
        let found = Binding::current();
        if let Err(error) = self.0.make_current(found.as_ref()) {
            // A failure may leave nothing current.
            found.inspect(Binding::restore);
            return Err(error);
        }
        let ours = OURS.replace(Some(self.0.identity()));
        Ok(match found {
            Some(found) if Some(found.identity()) == ours && DEPTH.get() == 0 => Leaving::Stay,
            Some(found) => Leaving::Restore(found, ours),
            None if platform::may_stay_current() => Leaving::Stay,
            None => Leaving::Release,
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A context is freed only once it is not current, and its handle may then go to a foreign one.
        if self.0.is_current() {
            platform::release();
        }
        OURS.set(OURS.get().filter(|ours| *ours != self.0.identity()));
        ALIVE.set(ALIVE.get() - 1);
    }
}

/// Keeps a context current. Dropping it puts back the one that it displaced, unless that was an idle one of ours.
#[must_use]
pub(crate) struct Entered {
    on_leaving: Leaving,
    _thread: PhantomData<*const ()>,
}

enum Leaving {
    Stay,
    Release,
    /// With the earlier value of [`OURS`].
    Restore(Binding, Option<Identity>),
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        match &self.on_leaving {
            Leaving::Stay => {}
            Leaving::Release => {
                flush_beside_others();
                platform::release();
            }
            Leaving::Restore(found, ours) => {
                flush_beside_others();
                found.restore();
                OURS.set(ours.filter(|ours| *ours == found.identity()));
            }
        }
    }
}

/// Releasing a context need not start its work. It has to start if the thread may next wait for another device.
#[cold]
fn flush_beside_others() {
    if ALIVE.get() > 1 {
        // SAFETY: that is the function's type, and it is the current context's.
        unsafe {
            functions::current_function::<unsafe extern "system" fn()>(c"glFlush")
                .inspect(|flush| flush())
        };
    }
}
