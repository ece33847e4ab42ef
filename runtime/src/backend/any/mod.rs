//! [`AnyEngine`]: an engine of whichever kind has opened.
//!
//! It stands in for a `Box<dyn Engine>`, whose table of methods would link all of them into every program. This way a
//! program that never warms, resizes or bundles carries no code for that.

pub(crate) mod on_gl;

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;

use super::cpu::Cpu;
use super::engine::{BufferId, Cargo, Description, DownloadId, Elements, Engine, Region, Size};
use super::gl::compute::Compute;
use super::gl::fragment::Fragment;
use crate::tables::{KernelTable, Site};
use crate::{Bundle, Error, Programs};

pub(crate) struct AnyEngine(Kind);

enum Kind {
    Compute(Box<Compute>),
    Fragment(Box<Fragment>),
    Cpu(Box<Cpu>),
}

impl AnyEngine {
    pub(super) fn cpu() -> Self {
        Self(Kind::Cpu(Box::default()))
    }
}

/// Calls the trait's method on the engine inside, and never a method of its own with the same name.
macro_rules! forward {
    (&mut $kind:expr, $method:ident($($argument:expr),*)) => {
        forward!(@each &mut $kind, engine => Engine::$method(&mut **engine, $($argument),*))
    };
    (&$kind:expr, $method:ident($($argument:expr),*)) => {
        forward!(@each &$kind, engine => Engine::$method(&**engine, $($argument),*))
    };
    (@each $kind:expr, $engine:ident => $call:expr) => {
        match $kind {
            Kind::Compute($engine) => $call,
            Kind::Fragment($engine) => $call,
            Kind::Cpu($engine) => $call,
        }
    };
}

#[deny(clippy::missing_trait_methods)]
impl Engine for AnyEngine {
    #[inline]
    fn describe(&self) -> Description {
        forward!(&self.0, describe())
    }

    #[inline]
    fn enter(&mut self) -> Result<(), Error> {
        forward!(&mut self.0, enter())
    }

    #[inline]
    fn leave(&mut self) {
        forward!(&mut self.0, leave());
    }

    #[inline]
    fn finish(&mut self) -> Result<(), Error> {
        forward!(&mut self.0, finish())
    }

    #[inline]
    fn create(
        &mut self,
        element: Layout,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<BufferId, Error> {
        forward!(&mut self.0, create(element, len, contents))
    }

    #[inline]
    fn resize(
        &mut self,
        buffer: BufferId,
        element: Layout,
        kept: usize,
        len: usize,
    ) -> Result<(), Error> {
        forward!(&mut self.0, resize(buffer, element, kept, len))
    }

    #[inline]
    fn free(&mut self, buffer: BufferId) {
        forward!(&mut self.0, free(buffer));
    }

    #[inline]
    fn write(&mut self, buffer: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        forward!(&mut self.0, write(buffer, offset, bytes))
    }

    #[inline]
    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        forward!(&mut self.0, read(buffer, offset, out))
    }

    #[inline]
    fn address(&mut self, buffer: BufferId) -> Option<NonNull<u8>> {
        forward!(&mut self.0, address(buffer))
    }

    #[inline]
    fn trim(&mut self) {
        forward!(&mut self.0, trim());
    }

    #[inline]
    fn download(&mut self, cargo: Cargo) -> Result<DownloadId, Error> {
        forward!(&mut self.0, download(cargo))
    }

    #[inline]
    fn is_ready(&self, download: &DownloadId) -> bool {
        forward!(&self.0, is_ready(download))
    }

    #[inline]
    fn collect(&mut self, download: DownloadId, out: &mut [u8]) -> Result<(), Error> {
        forward!(&mut self.0, collect(download, out))
    }

    #[inline]
    fn discard(&mut self, download: DownloadId) {
        forward!(&mut self.0, discard(download));
    }

    #[inline]
    fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        forward!(&mut self.0, load(kernel))
    }

    #[inline]
    fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        forward!(&self.0, loaded_kernels())
    }

    #[inline]
    fn warm(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        forward!(&mut self.0, warm(kernels))
    }

    #[inline]
    fn programs(&self) -> Programs {
        forward!(&self.0, programs())
    }

    #[inline]
    fn bundle(&self) -> Result<Bundle, Error> {
        forward!(&self.0, bundle())
    }

    #[inline]
    fn begin(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
        elements: &mut [Elements],
    ) -> Result<(), Error> {
        forward!(&mut self.0, begin(kernel, arguments, elements))
    }

    #[inline]
    fn allocate(
        &mut self,
        kernel: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
    ) -> Result<Elements, Error> {
        forward!(&mut self.0, allocate(kernel, buffer, len, stride))
    }

    #[inline]
    fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        forward!(&mut self.0, prepare(kernel, task, args))
    }

    #[inline]
    fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        forward!(&mut self.0, dispatch(kernel, task, arguments, args, size))
    }

    #[inline]
    fn end(&mut self, kernel: &KernelTable, arguments: &[Region]) -> Result<(), Error> {
        forward!(&mut self.0, end(kernel, arguments))
    }

    #[inline]
    fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        forward!(&mut self.0, read_state(word, out))
    }

    #[inline]
    fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        forward!(&mut self.0, peek_state(word, out))
    }

    #[inline]
    fn clear_state_word(&mut self, word: u32) -> Result<(), Error> {
        forward!(&mut self.0, clear_state_word(word))
    }

    #[inline]
    fn print(&self, site: &Site, words: &[u32]) {
        forward!(&self.0, print(site, words));
    }

    #[inline]
    fn may_have_panicked(&self) -> bool {
        forward!(&self.0, may_have_panicked())
    }

    #[inline]
    fn check_for_panic(&mut self) -> Result<(), Error> {
        forward!(&mut self.0, check_for_panic())
    }

    #[inline]
    fn clear_panic(&mut self) -> Result<(), Error> {
        forward!(&mut self.0, clear_panic())
    }

    #[inline]
    fn start_clock(&mut self) -> Result<(), &'static str> {
        forward!(&mut self.0, start_clock())
    }

    #[inline]
    fn read_clock(&mut self) -> Result<(), Error> {
        forward!(&mut self.0, read_clock())
    }

    #[inline]
    fn take_intervals(&mut self, waits: bool) -> Result<Vec<Option<Range<u64>>>, Error> {
        forward!(&mut self.0, take_intervals(waits))
    }
}
