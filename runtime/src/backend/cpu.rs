//! The `Cpu` back end: it calls the function as written, and turns its panic into an error.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::Once;

use crate::{Error, Kernel};

thread_local! {
    /// Whether this thread is inside a kernel, whose panic is to be reported and not printed.
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    /// The file, line and column of that panic. Only a panic hook gets to see them.
    static LOCATION: Cell<Option<(String, u32, u32)>> = const { Cell::new(None) };
    /// The first pool or list that the kernel has overfilled: the most that it needed, its capacity, and where.
    static OVERFLOW: Cell<Option<(u32, u32, &'static Location<'static>)>> = const { Cell::new(None) };
}

pub(crate) fn run<R>(kernel: &Kernel, body: impl FnOnce() -> R) -> Result<R, Error> {
    install_hook();
    let was_in_kernel = IN_KERNEL.replace(true);
    // What a kernel that panics has written is unspecified, and any bytes are a valid `Pod`.
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    IN_KERNEL.set(was_in_kernel);
    if let Some((needed, capacity, at)) = OVERFLOW.take() {
        return Err(Error::full(
            kernel.name(),
            [needed, capacity],
            at.file(),
            at.line(),
        ));
    }
    outcome.map_err(|payload| describe(kernel, &*payload))
}

#[inline]
pub(crate) fn is_in_kernel() -> bool {
    IN_KERNEL.get()
}

#[track_caller]
pub(crate) fn note_overflow(needed: u32, capacity: u32) {
    if is_in_kernel() {
        let (most, first, at) = OVERFLOW
            .get()
            .unwrap_or((needed, capacity, Location::caller()));
        OVERFLOW.set(Some((
            if capacity == first {
                most.max(needed)
            } else {
                most
            },
            first,
            at,
        )));
    }
}

/// Puts a hook in front of the program's own, which still gets every panic outside a kernel.
fn install_hook() {
    static INSTALLED: Once = Once::new();
    // A panic that aborts has to be printed, and a thread that is unwinding may not change the hook.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        INSTALLED.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !IN_KERNEL.get() {
                    return previous(info);
                }
                let location = info
                    .location()
                    .map(|at| (at.file().to_owned(), at.line(), at.column()));
                let _ = LOCATION.try_with(|slot| slot.set(location));
            }));
        });
    }
}

fn describe(kernel: &Kernel, payload: &(dyn Any + Send)) -> Error {
    let message = match (
        payload.downcast_ref::<&str>(),
        payload.downcast_ref::<String>(),
    ) {
        (Some(message), _) => *message,
        (_, Some(message)) => message,
        _ => "a panic with no message",
    };
    match LOCATION.try_with(Cell::take) {
        Ok(Some((file, line, column))) => Error::Panic {
            kernel: kernel.name(),
            message: message.to_owned(),
            file,
            line,
            column,
        },
        // The program has replaced the hook, or the thread is ending.
        _ => Error::panic(kernel.name(), message.to_owned(), kernel.table.source),
    }
}
