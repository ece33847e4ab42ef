//! The kernels under test, in the form that `#[kernel]` gives them.

use std::cell::Cell;
use std::ops::Range;

use crate::__private::*;
use crate::buffer::{Argument, argument};
use crate::launch::{Pack, launch};
use crate::{Access, Binding, Device, Error, Kernel, Task, View};

/// A shader with `uint` buffers and then the state buffer. That starts with the record in which `panic` names site 0
/// of kernel `args[0].w`, and goes on with `slots`.
macro_rules! shader {
    ([$($point:literal $buffer:ident),*], $state:literal, $body:literal) => {
        concat!(
            "layout(local_size_x = 128) in;\nuniform uvec4 args[2];\n",
            $(
                "layout(std430, binding = ", $point, ") buffer B", $point,
                " { uint ", stringify!($buffer), "[]; };\n",
            )*
            "layout(std430, binding = ", $state, ") buffer State { uint record[32]; uint slots[]; };\n",
            "void panic(uint first, uint second) {\n",
            "    if (atomicCompSwap(record[0], 0u, 1u) != 0u) return;\n",
            "    record[1] = args[0].w; record[2] = first; record[3] = second;\n",
            "}\n",
            "void main() {\n",
            "    uint i = gl_GlobalInvocationID.x;\n",
            "    ", $body, "\n}\n",
        )
    };
}

const _: () = assert!(PANIC_WORDS == 32, "`shader!` spells out the record's size");

const fn at(line: u32) -> Source {
    Source {
        file: "src/sample.rs",
        line,
        column: 5,
    }
}

const fn words(name: &'static str, buffer: usize, access: Access) -> Binding {
    binding(BindingTable {
        name,
        buffer,
        access,
        element: "u32",
        stride: 4,
        fields: &[],
        has_narrow_scalars: false,
    })
}

const fn parallel(
    line: u32,
    bindings: &'static [Binding],
    uses_state: bool,
    glsl: &'static str,
) -> Task {
    let notes = &[(11, "a plain store")];
    task(TaskTable {
        parallel: true,
        source: at(line),
        last_line: line + 2,
        notes,
        glsl,
        subscripts: &[],
        bindings,
        uses_state,
        shared_words: 0,
        needs_f64: false,
        drawing: None,
        resumable: None,
        load: Load {
            laps: &[],
            operations: &[],
            groups: &[],
            most_groups: u32::MAX,
        },
    })
}

thread_local! {
    pub(super) static LINES_PRINTED: Cell<u32> = const { Cell::new(0) };
}

fn count_line(_: &[u32]) -> String {
    LINES_PRINTED.set(LINES_PRINTED.get() + 1);
    String::new()
}

const fn sample(
    name: &'static str,
    tasks: &'static [Task],
    state_words: u32,
    host: fn(&mut Launch<'_>) -> Result<(), Halt>,
) -> Kernel {
    const PANICS: &[Site] = &[
        Site {
            message: |words| {
                format!(
                    "index out of bounds: the len is {} but the index is {}",
                    words[0], words[1]
                )
            },
            words: 2,
            to_stderr: false,
            is_full: false,
            source: at(20),
        },
        Site {
            message: |_| "attempt to divide by zero".into(),
            words: 0,
            to_stderr: false,
            is_full: false,
            source: at(30),
        },
        Site {
            message: count_line,
            words: 0,
            to_stderr: false,
            is_full: false,
            source: at(40),
        },
    ];
    let table = KernelTable {
        name,
        source: at(1),
        buffers: &["x", "y"],
        tasks,
        sites: PANICS,
        state_words,
        id: KernelId::unassigned(),
    };
    kernel(table, host, None, Drawn::Absent)
}

fn groups(len: u32) -> [u32; 2] {
    [len.div_ceil(GROUP_SIZE), 1]
}

fn call<R: Value>(
    gpu: &Device,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    views: &[Argument],
) -> Result<R, Error> {
    Ok(launch(gpu, kernel, values, views)?.expect("the device is a GPU"))
}

const X: &[Binding] = &[words("x", 0, Access::ReadWrite)];
const X_TO_Y: &[Binding] = &[words("x", 0, Access::Read), words("y", 1, Access::Write)];
const MANY: &[Binding] = &[const { words("y", 1, Access::Read) }; 1000];

pub(crate) static REVERSE: Kernel = sample(
    "reverse",
    &[parallel(
        10,
        X_TO_Y,
        false,
        shader!([0 x, 1 y], 2, "if (i < args[0].x) y[args[0].z + i] = x[args[0].y + args[0].x - 1u - i] + args[1].x;"),
    )],
    PANIC_WORDS,
    |launch| {
        let len = launch.len(0).min(launch.len(1));
        launch.dispatch(
            0,
            groups(len),
            &[
                len,
                launch.offset(0),
                launch.offset(1),
                0,
                launch.word(0),
                0,
                0,
                0,
            ],
        )
    },
);

/// Sets `y` to `x` in reverse, with `add` added to each element.
pub(super) fn reverse(
    gpu: &Device,
    add: usize,
    x: &View<u32>,
    y: &mut View<u32>,
) -> Result<(), Error> {
    call(gpu, &REVERSE, &[&add], &[argument(x), argument(y)])
}

const POKE_TASKS: &[Task] = &[parallel(
    10,
    X,
    true,
    shader!([0 x], 1, "if (args[0].x < args[0].y) x[args[0].x] = 1u; else panic(args[0].y, args[0].x);"),
)];

fn dispatch_poke(launch: &mut Launch<'_>) -> Result<(), Halt> {
    launch.dispatch(
        0,
        [1, 1],
        &[launch.word(0), launch.len(0), 0, launch.kernel_id()],
    )
}

/// Sets `x[index]` to 1, with the bounds check on the device.
pub(super) fn poke(gpu: &Device, index: u32, x: &mut View<u32>) -> Result<(), Error> {
    static POKE: Kernel = sample("poke", POKE_TASKS, PANIC_WORDS, dispatch_poke);
    call(gpu, &POKE, &[&index], &[argument(x)])
}

/// The same, and then the host adds to [`LINES_PRINTED`].
pub(super) fn poke_and_print(gpu: &Device, index: u32, x: &mut View<u32>) -> Result<(), Error> {
    static POKE: Kernel = sample("poke", POKE_TASKS, PANIC_WORDS, |launch| {
        dispatch_poke(launch)?;
        launch.print(2, &[])
    });
    call(gpu, &POKE, &[&index], &[argument(x)])
}

/// Divides on the host. `R` is `u32`, or `()` to drop the result.
pub(super) fn divide<R: Value>(gpu: &Device, a: u32, b: u32) -> Result<R, Error> {
    static DIVIDE: Kernel = sample("divide", &[], PANIC_WORDS, |launch| {
        let quotient = launch
            .word(0)
            .checked_div(launch.word(1))
            .ok_or_else(|| launch.panic(1, &[0, 0]))?;
        launch.finish(&[quotient]);
        Ok(())
    });
    call(gpu, &DIVIDE, &[&a, &b], &[])
}

/// Sums `x`, through a state buffer larger than any other kernel's. `R` is `u32`, or `()` to drop the result.
pub(super) fn sum<R: Value>(gpu: &Device, x: &View<u32>) -> Result<R, Error> {
    const TASKS: &[Task] = &[
        parallel(
            10,
            &[],
            true,
            shader!([], 0, "if (i == 0u) slots[9999] = 0u;"),
        ),
        parallel(
            13,
            X,
            true,
            shader!([0 x], 1, "if (i < args[0].x) atomicAdd(slots[9999], x[args[0].y + i]);"),
        ),
        parallel(
            16,
            &[],
            true,
            shader!([], 0, "if (i == 0u) slots[0] = slots[9999];"),
        ),
    ];
    static SUM: Kernel = sample("sum", TASKS, PANIC_WORDS + 10_000, |launch| {
        launch.dispatch(0, [1, 1], &[])?;
        launch.dispatch(
            1,
            groups(launch.len(0)),
            &[launch.len(0), launch.offset(0), 0, 0],
        )?;
        launch.dispatch(2, [1, 1], &[0; 4])?;
        launch.finish_from::<1, 1>(PANIC_WORDS, |fetched| [fetched[0]])
    });
    call(gpu, &SUM, &[], &[argument(x)])
}

/// Counts the invocations of `x[0]` by `x[1]` groups into `x[2]`.
pub(super) fn count_indirectly(gpu: &Device, x: &mut View<u32>) -> Result<(), Error> {
    const TASKS: &[Task] = &[
        parallel(
            10,
            X,
            true,
            shader!([0 x], 1, "if (i == 0u) { slots[1] = x[0]; slots[2] = x[1]; slots[3] = 1u; }"),
        ),
        parallel(13, X, false, shader!([0 x], 1, "atomicAdd(x[2], 1u);")),
    ];
    static COUNT: Kernel = sample("count", TASKS, PANIC_WORDS + 4, |launch| {
        launch.dispatch(0, [1, 1], &[])?;
        launch.dispatch_indirect(1, PANIC_WORDS + 1, &[])
    });
    call(gpu, &COUNT, &[], &[argument(x)])
}

/// Returns whether `FLOAT_ATOMICS` and `LOOP_LIMIT` are defined.
pub(super) fn defines(gpu: &Device) -> Result<(bool, bool), Error> {
    const GLSL: &str = shader!(
        [],
        0,
        "if (i > 0u) return; slots[0] = 0u; slots[1] = 0u;
        #ifdef FLOAT_ATOMICS
        slots[0] = 1u;
        #endif
        #ifdef LOOP_LIMIT
        slots[1] = 1u;
        #endif"
    );
    static DEFINES: Kernel = sample(
        "defines",
        &[parallel(10, &[], true, GLSL)],
        PANIC_WORDS + 2,
        |launch| {
            launch.dispatch(0, [1, 1], &[])?;
            let mut defined = [0; 2];
            launch.read(PANIC_WORDS, &mut defined)?;
            launch.finish(&defined);
            Ok(())
        },
    );
    call(gpu, &DEFINES, &[], &[])
}

pub(super) fn broken(gpu: &Device) -> Result<(), Error> {
    const TASKS: &[Task] = &[parallel(
        42,
        &[],
        true,
        shader!([], 0, "slots[0] = undeclared_name;"),
    )];
    static BROKEN: Kernel = sample("broken", TASKS, PANIC_WORDS + 1, |launch| {
        launch.dispatch(0, [1, 1], &[])
    });
    call(gpu, &BROKEN, &[], &[])
}

/// Its first task sets `x[0]` to 1. Its second, which never runs, binds `y` a thousand times.
pub(super) fn greedy(gpu: &Device, x: &mut View<u32>, y: &View<u32>) -> Result<(), Error> {
    const TASKS: &[Task] = &[
        parallel(10, X, false, shader!([0 x], 1, "x[args[0].x] = 1u;")),
        parallel(13, MANY, true, ""),
    ];
    static GREEDY: Kernel = sample("greedy", TASKS, PANIC_WORDS, |launch| {
        launch.dispatch(0, [1, 1], &[launch.offset(0), 0, 0, 0])
    });
    call(gpu, &GREEDY, &[], &[argument(x), argument(y)])
}

fn allocate_each(launch: &mut Launch<'_>) -> Result<(), Halt> {
    (launch.word(0)..launch.word(1)).try_for_each(|len| launch.allocate(1, len, 4))
}

/// Gives one scratch buffer each of these lengths in turn.
pub(crate) fn allocate(gpu: &Device, x: &View<u32>, lens: Range<u32>) -> Result<(), Error> {
    static ALLOCATE: Kernel = sample("allocate", &[], PANIC_WORDS, allocate_each);
    call(gpu, &ALLOCATE, &[&lens.start, &lens.end], &[argument(x)])
}

/// The same, in the pool.
pub(crate) fn allocate_pooled(gpu: &Device, x: &View<u32>, lens: Range<u32>) -> Result<(), Error> {
    static ALLOCATE: Kernel = sample(
        "allocate",
        &[parallel(13, MANY, true, "")],
        PANIC_WORDS,
        allocate_each,
    );
    call(gpu, &ALLOCATE, &[&lens.start, &lens.end], &[argument(x)])
}
