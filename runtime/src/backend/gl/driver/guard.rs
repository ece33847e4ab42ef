//! When GL may be called: under a [`ContextGuard`], which finds the context current and leaves the thread as it was.

use glow::HasContext;

use super::state::Part;
use super::{Gl, Owner};
use crate::Error;
use crate::backend::gl::context::Entered;

/// Lasts for one call of the program's into Vitric.
#[must_use]
pub(crate) struct ContextGuard<'a>(&'a Gl);

/// Something to delete.
#[derive(Clone, Copy)]
pub(super) enum Object {
    Buffer(glow::Buffer),
    Texture(glow::Texture),
    Framebuffer(glow::Framebuffer),
    VertexArray(glow::VertexArray),
    Program(glow::Program),
    Fence(glow::Fence),
    Query(glow::Query),
}

impl Gl {
    pub(crate) fn guard(&self) -> Result<ContextGuard<'_>, Error> {
        self.begin_guard().map(|()| ContextGuard(self))
    }

    /// For a caller that cannot keep a borrow. If it succeeds, [`end_guard`](Self::end_guard) has to follow.
    pub(crate) fn begin_guard(&self) -> Result<(), Error> {
        if self.is_lent.get() {
            return Err(Error::sharing(
                "a device can run, copy and allocate nothing while its context is lent",
            ));
        }
        assert!(!self.is_guarded.get(), "context guards do not nest");
        self.faults.check_alive()?;
        self.entered.set(self.enter()?);
        self.is_guarded.set(true);
        if self.capabilities.quirks.races_other_contexts {
            self.lock_driver();
        }
        #[cfg(not(target_family = "wasm"))]
        if self.is_adopted() {
            // Since the last guard was dropped the program may have changed any setting, used any shared buffer and
            // made mistakes.
            self.state.forget();
            self.hazards.note_foreign_work();
            self.delete_doomed();
            self.take_flags().inspect_err(|_| self.end_guard())?;
        }
        #[cfg(all(target_family = "wasm", target_os = "unknown"))]
        self.expect_any_state();
        Ok(())
    }

    pub(crate) fn end_guard(&self) {
        // If that fails, the receipt stays due, and the next wait reports the failure.
        let _ = self.send_due_receipt();
        #[cfg(all(target_family = "wasm", target_os = "unknown"))]
        self.unbind_for_the_page();
        #[cfg(not(target_family = "wasm"))]
        if let Owner::Adopted(adopted) = &self.owner {
            // The program is to see none of Vitric's flags. One from queued work is fatal, so the next call reports it.
            let _ = self.check("running queued work");
            // SAFETY: the context is current until the guard is dropped.
            unsafe { adopted.restore(self.functions()) };
            let _ = self.take_flags();
        }
        self.is_guarded.set(false);
        // Leaving the context may flush it, which needs the lock too.
        self.entered.set(None);
        self.driver_lock.set(None);
    }

    #[inline]
    fn enter(&self) -> Result<Option<Entered>, Error> {
        match &self.owner {
            Owner::Own(context) => context.enter().map(Some),
            #[cfg(not(target_family = "wasm"))]
            Owner::Adopted(adopted) => adopted.check_current().map(|()| None),
        }
    }

    /// The way to GL's functions: each operation of this layer starts here.
    #[inline]
    pub(super) fn current(&self) -> Result<&glow::Context, Error> {
        assert!(
            self.is_guarded.get(),
            "GL is called without a context guard"
        );
        self.faults.check_alive().map(|()| self.functions())
    }

    /// For calls that change no setting, and so need no guard. `None` if the context cannot be reached.
    pub(super) fn glance<R>(&self, call: impl FnOnce(&glow::Context) -> R) -> Option<R> {
        let _entered = if self.is_guarded.get() {
            None
        } else {
            self.enter().ok()?
        };
        Some(call(self.functions()))
    }

    /// To be called before a part of the state changes.
    #[inline]
    #[cfg_attr(target_family = "wasm", expect(unused_variables))]
    pub(super) fn keep(&self, part: Part) {
        #[cfg(not(target_family = "wasm"))]
        if let (Owner::Adopted(adopted), true) = (&self.owner, self.is_guarded.get()) {
            // SAFETY: the context is current under a guard, and the caller is about to set that part.
            unsafe { adopted.keep(self.functions(), part) };
        }
    }

    /// To be called before another program is put to use, which must not happen after an error.
    #[inline]
    pub(super) fn keep_program(&self) -> Result<(), Error> {
        match &self.owner {
            Owner::Own(_) => Ok(()),
            #[cfg(not(target_family = "wasm"))]
            Owner::Adopted(adopted) => adopted.keep_program(self),
        }
    }

    /// Takes an object that nothing else owns. If the context cannot be reached now, it goes once it can.
    pub(super) fn delete(&self, object: Object) {
        self.state.note_deletion(object);
        #[cfg(not(target_family = "wasm"))]
        if let Owner::Adopted(adopted) = &self.owner {
            adopted.note_deletion(object);
        }
        self.doomed.borrow_mut().push(object);
        self.delete_doomed();
    }

    fn delete_doomed(&self) {
        self.glance(|gl| {
            for object in self.doomed.borrow_mut().drain(..) {
                // SAFETY: the context is current, and each name is deleted once.
                unsafe {
                    match object {
                        Object::Buffer(name) => gl.delete_buffer(name),
                        Object::Texture(name) => gl.delete_texture(name),
                        Object::Framebuffer(name) => gl.delete_framebuffer(name),
                        Object::VertexArray(name) => gl.delete_vertex_array(name),
                        Object::Program(name) => gl.delete_program(name),
                        Object::Fence(name) => gl.delete_sync(name),
                        Object::Query(name) => gl.delete_query(name),
                    }
                }
            }
        });
    }
}

impl Drop for ContextGuard<'_> {
    fn drop(&mut self) {
        self.0.end_guard();
    }
}
