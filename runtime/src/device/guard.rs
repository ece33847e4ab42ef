//! [`EngineGuard`]: the one way to give an engine work.

use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};

use crate::Error;
use crate::backend::AnyEngine;
use crate::backend::engine::Engine;

/// A device's engine, which has been entered for as long as this lives.
pub(crate) struct EngineGuard<'a>(RefMut<'a, AnyEngine>);

impl<'a> EngineGuard<'a> {
    #[inline]
    pub(super) fn new(engine: &'a RefCell<AnyEngine>) -> Result<Self, Error> {
        let mut engine = engine.borrow_mut();
        engine.enter()?;
        Ok(Self(engine))
    }
}

impl Deref for EngineGuard<'_> {
    type Target = AnyEngine;

    #[inline]
    fn deref(&self) -> &AnyEngine {
        &self.0
    }
}

impl DerefMut for EngineGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut AnyEngine {
        &mut self.0
    }
}

impl Drop for EngineGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.leave();
    }
}
