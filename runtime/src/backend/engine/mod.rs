//! [`Engine`]: all that the API asks of a back end.

mod settings;
mod slots;

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;

pub(crate) use self::settings::{Ceiling, Renderers, Settings};
pub(crate) use self::slots::Slots;
use crate::tables::{KernelTable, PANIC_WORDS, Site};
use crate::{Bundle, Error, Limits, Programs};

/// An open back end. It does what it is asked in order, and may still be at it when a call has returned.
///
/// An engine owns all its objects, and the API holds only their ids. So nothing has to be cast back to a back end's own
/// type, and nothing of a driver's is reached, or dropped, but through the engine.
///
/// Calls come between [`enter`](Self::enter) and [`leave`](Self::leave), but for those that say "at any time".
///
/// The **state** is words that a kernel's tasks share. It starts with the **panic record**. A call that "delivers"
/// returns a recorded panic as its error, and clears the record.
pub(crate) trait Engine {
    /// At any time.
    fn describe(&self) -> Description;

    /// Gets the driver ready for one call of the program's. It fails if the device is lost.
    fn enter(&mut self) -> Result<(), Error>;

    /// Follows each `enter` that has succeeded, and leaves the thread as that found it.
    fn leave(&mut self);

    /// Waits for all queued work, and delivers.
    fn finish(&mut self) -> Result<(), Error>;

    // Buffers. Offsets count bytes, and the caller has checked them.

    /// Makes a buffer of `len` elements with these bytes, or else with zeros.
    fn create(
        &mut self,
        element: Layout,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<BufferId, Error>;

    /// Keeps the first `kept` elements, and adds zeros up to `len`. If that fails, nothing has changed.
    fn resize(
        &mut self,
        buffer: BufferId,
        element: Layout,
        kept: usize,
        len: usize,
    ) -> Result<(), Error>;

    /// At any time. Queued work may still use the buffer.
    fn free(&mut self, buffer: BufferId);

    fn write(&mut self, buffer: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error>;

    /// Waits, and delivers.
    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error>;

    /// At any time: where the bytes lie, if the engine runs [`KernelForm::Function`].
    ///
    /// The address is aligned for an element, and good for reads and writes until the buffer is resized or freed. The
    /// engine itself touches the bytes only in calls that name this buffer.
    fn address(&mut self, _: BufferId) -> Option<NonNull<u8>> {
        None
    }

    /// Frees memory that no kernel has needed for a while. No launch is under way.
    fn trim(&mut self) {}

    // Reading without a wait.

    /// Starts to copy the panic record and `cargo`, as they are after the work queued so far.
    fn download(&mut self, cargo: Cargo) -> Result<DownloadId, Error>;

    /// At any time: whether `collect` would return at once.
    fn is_ready(&self, download: &DownloadId) -> bool;

    /// Waits for a download, and fills `out`, which is as long as its cargo. A panic that came before the download is
    /// the error, and stays in the record.
    fn collect(&mut self, download: DownloadId, out: &mut [u8]) -> Result<(), Error>;

    /// At any time.
    fn discard(&mut self, download: DownloadId);

    // Programs.

    /// Gets ready to launch a kernel that has this engine's form, or says why it cannot.
    fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error>;

    fn loaded_kernels(&self) -> Vec<&'static KernelTable>;

    /// Links all that launches of these loaded kernels can need. Each is listed once.
    fn warm(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error>;

    /// At any time.
    fn programs(&self) -> Programs;

    /// The binaries of all programs that have been linked.
    fn bundle(&self) -> Result<Bundle, Error>;

    // One launch of a loaded kernel that has tasks. Each call gets the same kernel and arguments.

    /// Binds the arguments, and tells for each which elements the tasks are to use.
    fn begin(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
        elements: &mut [Elements],
    ) -> Result<(), Error>;

    /// Gives a scratch buffer `len` elements, which have no values yet.
    fn allocate(
        &mut self,
        kernel: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
    ) -> Result<Elements, Error>;

    /// Links now what the dispatch with these uniforms would, so that its time can be taken alone.
    fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        args: &[u32],
    ) -> Result<(), Error>;

    /// Queues a task, with `args` as its uniforms.
    fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error>;

    fn end(&mut self, kernel: &KernelTable, arguments: &[Region]) -> Result<(), Error>;

    /// Waits, delivers, and reads the state from `word` on.
    fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error>;

    /// Waits, and reads the state from `word` on. It leaves any panic where it is.
    fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error>;

    fn clear_state_word(&mut self, word: u32) -> Result<(), Error>;

    /// Prints a kernel's line. An engine that holds a lock has to let go of it meanwhile.
    fn print(&self, site: &Site, words: &[u32]) {
        site.print(words);
    }

    // The panic record.

    /// Whether a task that could set the record was queued since the record was last read.
    fn may_have_panicked(&self) -> bool;

    /// Delivers. It does not wait if no task could have panicked.
    fn check_for_panic(&mut self) -> Result<(), Error>;

    fn clear_panic(&mut self) -> Result<(), Error>;

    // The clock.

    /// At any time: tries the clock before its first use, or says why there is none.
    fn start_clock(&mut self) -> Result<(), &'static str>;

    /// Queues a reading, for the moment when all earlier work is done. Two in a row make an interval.
    fn read_clock(&mut self) -> Result<(), Error>;

    /// Takes the oldest intervals, in nanoseconds: all if it `waits`, and else those that have ended. One is `None` if
    /// the clock has jumped.
    fn take_intervals(&mut self, waits: bool) -> Result<Vec<Option<Range<u64>>>, Error>;
}

/// What does not change while an engine is open.
pub(crate) struct Description {
    pub(crate) renderer: String,
    /// Whether a driver runs shaders on the host's processor.
    pub(crate) is_software: bool,
    pub(crate) form: KernelForm,
    pub(crate) limits: Limits,
}

/// What an engine runs of a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KernelForm {
    ComputeShaders,
    FragmentShaders,
    /// The function as written, which has no tasks. The launcher calls it, on the buffers' own memory.
    Function,
}

/// Names a buffer to the engine that made it.
#[derive(Clone, Copy)]
pub(crate) struct BufferId(pub(super) usize);

/// Names a download to the engine that started it, until it is collected or discarded.
pub(crate) struct DownloadId(pub(super) usize);

/// The run of a buffer's elements that a kernel is given.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) buffer: BufferId,
    pub(crate) element_size: usize,
    pub(crate) offset: u32,
    pub(crate) len: u32,
}

impl Region {
    /// Where it lies in its buffer.
    pub(crate) fn bytes(&self) -> Range<usize> {
        self.offset as usize * self.element_size
            ..(self.offset + self.len) as usize * self.element_size
    }
}

/// One of a kernel's buffers as its tasks see it. They add `offset` to their indices.
#[derive(Clone, Copy, Default)]
pub(crate) struct Elements {
    pub(crate) offset: u32,
    pub(crate) len: u32,
}

/// How many work groups a dispatch has. A fragment task finds its size among its uniforms instead.
#[derive(Clone, Copy)]
pub(crate) enum Size {
    Groups([u32; 2]),
    /// Three counts lie at this word of the state.
    AtStateWord(u32),
}

/// What a download brings besides the panic record.
pub(crate) enum Cargo {
    StateWords(Range<usize>),
    Bytes(BufferId, Range<usize>),
}

impl Cargo {
    pub(crate) const NOTHING: Self = Self::StateWords(0..0);
}

/// The panic in a device's record, if there is one. `loaded` finds a kernel by its id.
pub(super) fn examine(
    record: [u32; PANIC_WORDS as usize],
    loaded: impl FnOnce(usize) -> Option<&'static KernelTable>,
) -> Result<(), Error> {
    let [site, id, words @ ..] = record;
    let Some(site) = (site as usize).checked_sub(1) else {
        return Ok(());
    };
    Err(match loaded(id as usize) {
        Some(kernel) if site < kernel.sites.len() => kernel.panic(site, &words),
        _ => Error::driver(format!(
            "the panic record names site {site} of kernel {id}, which does not exist"
        )),
    })
}
