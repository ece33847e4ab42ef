//! [`EngineGuard`]: the one way to give an engine work.

use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};

use crate::Error;
use crate::backend::engine::Engine;

/// A device's engine, which has been entered for as long as this lives.
pub(crate) struct EngineGuard<'a>(RefMut<'a, Box<dyn Engine>>);

impl<'a> EngineGuard<'a> {
    #[inline]
    pub(super) fn new(engine: &'a RefCell<Box<dyn Engine>>) -> Result<Self, Error> {
        let mut engine = engine.borrow_mut();
        engine.enter()?;
        Ok(Self(engine))
    }
}

impl Deref for EngineGuard<'_> {
    type Target = dyn Engine;

    #[inline]
    fn deref(&self) -> &dyn Engine {
        &**self.0
    }
}

impl DerefMut for EngineGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut dyn Engine {
        &mut **self.0
    }
}

impl Drop for EngineGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.leave();
    }
}
