//! Sizes that come from a kernel's arguments, and the choice of arguments that suit the kernel.

use std::fmt;
use std::ops::Mul;

use fastrand::Rng;

use crate::Choose;
use crate::case::{Run, Scale};

/// Sizes on both sides of where the host chooses another version of a loop.
const LADDER: &[usize] = &[
    1, 2, 3, 5, 7, 8, 9, 17, 33, 40, 64, 67, 128, 131, 200, 300, 1030, 4100, 33_001,
];

/// Room behind the last element that an affine index reaches, for small constant offsets.
const SLACK: usize = 12;

/// A constant times a product of the numbers of a [`Run`].
#[derive(Clone, Copy, PartialEq)]
pub struct Volume {
    factor: usize,
    /// Of `h`, `w`, `d`, `stride`, `long` and `short`.
    powers: [u32; 6],
}

impl Volume {
    pub const ONE: Volume = Volume::constant(1);

    pub const fn constant(factor: usize) -> Volume {
        Volume {
            factor,
            powers: [0; 6],
        }
    }

    fn of(position: usize) -> Volume {
        let mut volume = Volume::ONE;
        volume.powers[position] = 1;
        volume
    }

    /// A volume that is no less than either.
    pub fn covering(self, other: Volume) -> Volume {
        Volume {
            factor: self.factor.max(other.factor),
            powers: std::array::from_fn(|at| self.powers[at].max(other.powers[at])),
        }
    }

    fn at(self, run: &Run) -> usize {
        let numbers = [run.h, run.w, run.d, run.stride, run.long, run.short];
        let powers = numbers.into_iter().zip(self.powers);
        powers
            .map(|(number, power)| number.max(1).saturating_pow(power))
            .fold(self.factor, usize::saturating_mul)
    }
}

impl Mul for Volume {
    type Output = Volume;

    fn mul(self, other: Volume) -> Volume {
        Volume {
            factor: self.factor.saturating_mul(other.factor),
            powers: std::array::from_fn(|at| self.powers[at] + other.powers[at]),
        }
    }
}

/// A `usize` that stays the same throughout a launch.
#[derive(Clone, PartialEq)]
pub struct Size {
    /// Empty for the length of some buffers, which code can ask only of one that is not borrowed.
    text: String,
    pub volume: Volume,
}

impl Size {
    fn new(text: impl Into<String>, volume: Volume) -> Size {
        Size {
            text: text.into(),
            volume,
        }
    }

    /// The kernel's `h`, `w` and `d`.
    pub fn arguments() -> [Size; 3] {
        std::array::from_fn(|at| Size::new(["h", "w", "d"][at], Volume::of(at)))
    }

    pub fn stride() -> Size {
        Size::new("stride", Volume::of(3))
    }

    /// The length of each long buffer.
    pub fn long() -> Size {
        Size::new("", Volume::of(4))
    }

    /// The length of each short one.
    pub fn short() -> Size {
        Size::new("", Volume::of(5))
    }

    pub fn constant(number: usize) -> Size {
        Size::new(format!("{number}usize"), Volume::constant(number))
    }

    pub fn product(sizes: &[Size]) -> Size {
        let times = |all: Size, size: Size| {
            Size::new(format!("({all} * {size})"), all.volume * size.volume)
        };
        let product = sizes.iter().cloned().reduce(times);
        product.unwrap_or_else(|| Size::constant(1))
    }

    /// Two more, as for a row with a halo.
    pub fn padded(&self) -> Size {
        Size::new(format!("({self} + 2)"), self.volume * Volume::constant(3))
    }

    pub fn has_name(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn as_constant(&self) -> Option<usize> {
        (self.volume.powers == [0; 6]).then_some(self.volume.factor)
    }

    pub fn is_at_most(&self, other: &Size) -> bool {
        let constants = self.as_constant().zip(other.as_constant());
        self == other || constants.is_some_and(|(own, other)| own <= other)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What a kernel's code asks of its arguments.
#[derive(Default)]
pub struct Needs {
    /// How often each loop's body runs.
    pub work: Vec<Volume>,
    /// How far each affine index goes into a long buffer, and what may be added to one.
    pub reach: Vec<Volume>,
    pub offsets: Vec<Volume>,
    /// The rows that `stride` has to keep apart.
    pub rows: Vec<Volume>,
    /// Whether the answer is unspecified unless iterations do stay apart.
    pub relies_on_strides: bool,
}

impl Needs {
    /// Arguments with which no loop's body runs much more often than `budget` times.
    pub fn run(&self, rng: &mut Rng, budget: usize) -> Run {
        let top = LADDER.iter().rposition(|size| *size <= budget / 8);
        let top = top.unwrap_or_default();
        let mut rungs = [top; 3];
        if rng.bool() {
            rungs = [top, rng.usize(..=top), rng.usize(..=top)];
            rng.shuffle(&mut rungs);
        }
        let short = LADDER[rng.usize(..=top.min(16)).min(rng.usize(..=top))];
        let gap = rng.pick(&[0, 0, 1, 3]);
        loop {
            let run = self.with_sizes(rng, rungs.map(|rung| LADDER[rung]), short, gap);
            if self.cost(&run) <= budget || rungs == [0; 3] {
                return run;
            }
            let rung = &mut rungs[rng.usize(..3)];
            *rung = rung.saturating_sub(1);
        }
    }

    /// Sizes up to 6, where the close calls are.
    pub fn tiny_run(&self, rng: &mut Rng) -> Run {
        let sizes = [(); 3].map(|()| rng.usize(1..=6).min(rng.usize(1..=6)));
        let (short, gap) = (rng.usize(1..=6), rng.usize(..2));
        self.with_sizes(rng, sizes, short, gap)
    }

    /// A tiny run in which one thing is too small: `h`, `w`, `d`, the stride or the buffers, as `which` counts.
    pub fn degenerate_run(&self, rng: &mut Rng, which: usize) -> Run {
        let mut run = self.tiny_run(rng);
        match which % 5 {
            0 => run.h = 0,
            1 => run.w = 0,
            2 => run.d = 0,
            3 => run.stride = rng.usize(..run.stride),
            _ => run.long = rng.usize(..run.long - SLACK),
        }
        run.is_degenerate = true;
        run
    }

    fn with_sizes(&self, rng: &mut Rng, [h, w, d]: [usize; 3], short: usize, gap: usize) -> Run {
        let mut run = Run {
            seed: rng.u64(..1 << 32),
            h,
            w,
            d,
            stride: 0,
            long: 0,
            short,
            is_degenerate: false,
            scale: Scale::Small,
        };
        run.stride = most(&self.rows, &run).saturating_add(gap);
        let parts = [most(&self.reach, &run), most(&self.offsets, &run), short];
        run.long = parts.into_iter().fold(SLACK, usize::saturating_add);
        run
    }

    pub fn cost(&self, run: &Run) -> usize {
        most(&self.work, run).max(run.long)
    }
}

fn most(volumes: &[Volume], run: &Run) -> usize {
    let values = volumes.iter().map(|volume| volume.at(run));
    values.fold(1, usize::max)
}
