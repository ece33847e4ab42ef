//! Calling a kernel's function as written, and turning its panic into an error.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::Once;

use crate::Error;
use crate::tables::KernelTable;

thread_local! {
    /// Whether this thread is inside a kernel, whose panic is to be reported and not printed.
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    /// The file, line and column of that panic. Only a panic hook gets to see them.
    static LOCATION: Cell<Option<(String, u32, u32)>> = const { Cell::new(None) };
    /// The pools and lists that the kernel has overfilled, and the one at which it had to stop.
    static OVERFLOWS: RefCell<Vec<Overflow>> = const { RefCell::new(Vec::new()) };
    static STOPPED: Cell<Option<Overflow>> = const { Cell::new(None) };
}

/// A pool or a list that needs more room than it has.
#[derive(Clone, Copy)]
pub(crate) struct Overflow {
    /// The position among the kernel's buffers of the one that counts what is needed.
    buffer: usize,
    needed: u32,
    capacity: u32,
    at: &'static Location<'static>,
}

impl Overflow {
    #[track_caller]
    pub(crate) fn new(buffer: usize, needed: u32, capacity: u32) -> Self {
        Self {
            buffer,
            needed,
            capacity,
            at: Location::caller(),
        }
    }

    fn error(self, kernel: &KernelTable) -> Error {
        Error::full(
            kernel.name,
            [self.needed, self.capacity],
            self.at.file(),
            self.at.line(),
        )
    }
}

pub(crate) fn run<R>(kernel: &KernelTable, body: impl FnOnce() -> R) -> Result<R, Error> {
    install_hook();
    let was_in_kernel = IN_KERNEL.replace(true);
    // What a kernel that panics has written is unspecified, and any bytes are a valid `Pod`.
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    IN_KERNEL.set(was_in_kernel);
    // A GPU checks at the end, in the order of the arguments.
    let overflows = OVERFLOWS.try_with(RefCell::take).unwrap_or_default();
    let first = overflows.into_iter().min_by_key(|overflow| overflow.buffer);
    match (STOPPED.take(), outcome, first) {
        (Some(overflow), ..) | (None, Ok(_), Some(overflow)) => Err(overflow.error(kernel)),
        (None, outcome, _) => outcome.map_err(|payload| describe(kernel, &*payload)),
    }
}

#[inline]
pub(crate) fn is_in_kernel() -> bool {
    IN_KERNEL.get()
}

/// Has the kernel fail once it has ended.
#[cold]
pub(crate) fn note(overflow: Overflow) {
    OVERFLOWS.with_borrow_mut(|overflows| {
        match overflows
            .iter_mut()
            .find(|known| known.buffer == overflow.buffer)
        {
            Some(known) => known.needed = known.needed.max(overflow.needed),
            None => overflows.push(overflow),
        }
    });
}

pub(crate) fn forget(buffer: usize) {
    if is_in_kernel() {
        let _ = OVERFLOWS.try_with(|overflows| {
            overflows
                .borrow_mut()
                .retain(|known| known.buffer != buffer)
        });
    }
}

/// Ends the kernel now. In a program that cannot unwind it runs on, with room for all, and fails at its end.
#[cold]
pub(crate) fn stop(overflow: Overflow) {
    STOPPED.set(STOPPED.get().or(Some(overflow)));
    if cfg!(panic = "unwind") {
        panic::resume_unwind(Box::new(overflow));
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

fn describe(kernel: &KernelTable, payload: &(dyn Any + Send)) -> Error {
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
            kernel: kernel.name,
            message: message.to_owned(),
            file,
            line,
            column,
        },
        // The program has replaced the hook, or the thread is ending.
        _ => kernel.panic_at(kernel.source, message.to_owned()),
    }
}
