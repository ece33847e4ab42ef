//! Finds by brute force whether a loop's iterations conflict, and checks that its launch is then refused.

use std::cell::RefCell;
use std::ops::{Index, IndexMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use vitric::{Device, Error, View};

use super::{Devices, Report, excuse};

/// A generated loop, with its arguments `n`, `w`, `h`, `d` and `x`.
pub type Kernel = fn(&Device, usize, usize, usize, i32, &mut View<u32>) -> Result<(), Error>;

/// The same loop as plain Rust, which tells `x` when an iteration starts.
pub type Traced = fn(usize, usize, usize, i32, &mut Trace);

/// A buffer that notes which iteration touches which element.
pub struct Trace {
    values: Vec<u32>,
    iteration: usize,
    /// For each element, the iterations and whether they wrote.
    touches: RefCell<Vec<Vec<(usize, bool)>>>,
}

#[allow(clippy::len_without_is_empty, reason = "generated loops do not ask")]
impl Trace {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Starts another iteration.
    pub fn next_iteration(&mut self) {
        self.iteration += 1;
    }

    fn conflict(&self) -> Option<usize> {
        let conflicts = |all: &Vec<(usize, bool)>| {
            all.iter().any(|it| it.1) && all.iter().any(|it| it.0 != all[0].0)
        };
        self.touches.borrow().iter().position(conflicts)
    }
}

impl Index<usize> for Trace {
    type Output = u32;

    fn index(&self, index: usize) -> &u32 {
        self.touches.borrow_mut()[index].push((self.iteration, false));
        &self.values[index]
    }
}

impl IndexMut<usize> for Trace {
    fn index_mut(&mut self, index: usize) -> &mut u32 {
        self.touches.get_mut()[index].push((self.iteration, true));
        &mut self.values[index]
    }
}

/// Tries all small sizes. The back ends share the race check, so one of them is enough.
pub fn check(devices: &Devices, seed: u64, kernel: Kernel, traced: Traced) -> Report {
    let (device, mut rng, mut runs) = (
        devices.in_turn(seed).next().expect("one is open"),
        Rng::with_seed(seed),
        Vec::new(),
    );
    for case in 0..7 * 5 * 5 * 3 {
        let (n, w, h) = ([0, 1, 2, 3, 4, 6, 9][case % 7], case / 7 % 5, case / 35 % 5);
        let d = [-3, -2, -1, 0, 1, 2, 3, 5, i32::MIN, 1 << 30][rng.usize(..10)];
        let len = [n, n * w, n * w * h, 2 * n + 1, 200, 200, 200, 200][rng.usize(..8)];
        let values = Vec::from_iter((0..len).map(|_| rng.u32(..)));
        let with = || format!("n = {n}, w = {w}, h = {h}, d = {d}, x.len() = {len}");

        let got = device
            .upload(&values)
            .and_then(|mut x| kernel(device, n, w, h, d, &mut x).and_then(|()| x.to_vec()));
        let mut trace = Trace {
            values,
            iteration: 0,
            touches: vec![Vec::new(); len].into(),
        };
        let panics = catch_unwind(AssertUnwindSafe(|| traced(n, w, h, d, &mut trace))).is_err();
        runs.push(match (got, trace.conflict()) {
            (Ok(_), _) if panics => return Err(("missing panic", with())),
            (Ok(_), Some(index)) => {
                return Err(("race", format!("{}: iterations meet at x[{index}]", with())));
            }
            (Ok(got), None) if got == trace.values => "same values",
            (Ok(_), None) => return Err(("value", with())),
            (Err(Error::Panic { .. }), _) if panics => "both panic",
            (Err(error), conflict) => match excuse(&error) {
                Some("overlap") if conflict.is_none() => "needless overlap",
                Some(excuse) => excuse,
                None => return Err(("extra panic", format!("{}: {error}", with()))),
            },
        });
    }
    Ok(runs)
}
