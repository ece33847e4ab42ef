//! What a kernel's launcher calls.
//!
//! The launcher is written before the kernel is compiled. It reaches these methods through an entry point that the
//! compiler picks afterwards. That of a kernel with an error asks nothing of the types, so one mistake gives one
//! message.

use bytemuck::Pod;

use super::group::{Group, OnDevice, Shared, Twin};
use super::{Halt, Launch, Pack, Value, launch, run_on_host, start, start_on_host};
use crate::buffer::{Argument, View, argument, host_slice, host_slice_mut};
use crate::kernel::{Drawn, Kernel, kernel};
use crate::tables::{KernelId, KernelTable, Source};
use crate::{Device, Error, Pending};

/// Implemented for a kernel's [`Unit`](crate::confirm::Unit), with a `Local` type that rustc infers.
pub trait Compiled<Local> {
    type Entry;
    const ENTRY: Self::Entry;
}

/// What a kernel's slice, a field or a list can hold.
///
/// That is a number other than `usize`, a glam vector or matrix, a `#[device(pod)]` struct, or an array of these.
/// [`Instance`](crate::Instance) shows it in generic code.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`, which is not `Pod`",
    label = "not plain data",
    note = "mark the struct #[device(pod)]"
)]
pub trait Element: Pod + Value {}

#[diagnostic::do_not_recommend]
impl<T: Pod + Value> Element for T {}

pub struct Open;

impl Open {
    pub fn value<T: Value>(self, value: &T) -> &dyn Pack {
        value
    }

    /// After the launch, for an argument that was passed by `&mut`.
    pub fn settle<T: Value>(self, value: &mut T) {
        value.settle();
    }

    pub fn buffer<T: Element>(self, view: &View<T>) -> Argument<'_> {
        const {
            assert!(
                T::DENSE,
                "a buffer's struct must be #[repr(C)], as #[device(pod)] makes it"
            )
        };
        argument(view)
    }

    pub fn slice<T: Element>(self, view: &View<T>) -> &[T] {
        host_slice(view)
    }

    pub fn slice_mut<T: Element>(self, view: &mut View<T>) -> &mut [T] {
        host_slice_mut(view)
    }

    pub fn group_values(self, twin: &impl Twin) -> &dyn Pack {
        twin
    }

    pub fn group_buffers(self, twin: &impl Twin) -> Vec<Argument<'_>> {
        let mut buffers = Vec::new();
        twin.list(&mut buffers);
        buffers
    }

    pub fn group<T: Group<OnDevice: Twin<Host = T>>>(self, twin: OnDevice<T>) -> T {
        twin.on_host()
    }

    pub fn shared_group<T: Group<OnDevice: Twin<Host = T> + Shared>>(
        self,
        twin: &OnDevice<T>,
    ) -> T {
        twin.on_host()
    }

    /// `None` leaves the kernel to [`Open::run_on_host`].
    pub fn launch<R: Value>(
        self,
        device: &Device,
        kernel: &'static Kernel,
        values: &[&dyn Pack],
        buffers: &[Argument<'_>],
    ) -> Result<Option<R>, Error> {
        launch(device, kernel, values, buffers)
    }

    pub fn run_on_host<R: Value>(
        self,
        device: &Device,
        kernel: &'static Kernel,
        cpu: impl FnOnce() -> R,
    ) -> Result<R, Error> {
        run_on_host(device, kernel, cpu)
    }

    /// `None` leaves the kernel to [`Open::start_on_host`].
    pub fn start<R: Value + 'static>(
        self,
        device: &Device,
        kernel: &'static Kernel,
        values: &[&dyn Pack],
        buffers: &[Argument<'_>],
    ) -> Result<Option<Pending<R>>, Error> {
        start(device, kernel, values, buffers)
    }

    pub fn start_on_host<R: 'static>(
        self,
        device: &Device,
        kernel: &'static Kernel,
        cpu: impl FnOnce() -> R,
    ) -> Result<Pending<R>, Error> {
        start_on_host(device, kernel, cpu)
    }
}

/// It cannot be called, as a program with such a kernel is never built.
pub struct Closed;

impl Closed {
    pub fn value<T: ?Sized>(self, _: &T) {}

    pub fn settle<T: ?Sized>(self, _: &mut T) {}

    pub fn buffer<T>(self, _: &View<T>) {}

    pub fn slice<T>(self, _: &View<T>) -> &[T] {
        &[]
    }

    pub fn slice_mut<T>(self, _: &mut View<T>) -> &mut [T] {
        &mut []
    }

    pub fn group_values<T>(self, _: &T) {}

    pub fn group_buffers<T>(self, _: &T) -> Vec<()> {
        Vec::new()
    }

    pub fn group<T>(self, _: impl Sized) -> T {
        unreachable!()
    }

    pub fn shared_group<T>(self, _: impl Sized) -> T {
        unreachable!()
    }

    pub fn launch<R>(self, _: &Device, _: &Kernel, _: &[()], _: &[()]) -> Result<Option<R>, Error> {
        Ok(None)
    }

    pub fn run_on_host<R>(
        self,
        _: &Device,
        _: &Kernel,
        cpu: impl FnOnce() -> R,
    ) -> Result<R, Error> {
        Ok(cpu())
    }

    pub fn start<R>(
        self,
        _: &Device,
        _: &Kernel,
        _: &[()],
        _: &[()],
    ) -> Result<Option<Pending<R>>, Error> {
        Ok(None)
    }

    pub fn start_on_host<R>(
        self,
        _: &Device,
        _: &Kernel,
        _: impl FnOnce() -> R,
    ) -> Result<Pending<R>, Error> {
        unreachable!()
    }

    /// Stands in for the kernel. Generating code for `host` is what stops the build, if nothing else has.
    pub const fn kernel(host: fn(&mut Launch<'_>) -> Result<(), Halt>) -> Kernel {
        let source = Source {
            file: "",
            line: 0,
            column: 0,
        };
        let table = KernelTable {
            name: "",
            source,
            buffers: &[],
            tasks: &[],
            sites: &[],
            state_words: 0,
            id: KernelId::unassigned(),
        };
        kernel(table, host, None, Drawn::Absent)
    }
}
