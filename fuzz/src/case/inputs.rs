//! Random arguments for a launch, as the bits of their scalars. A scalar type goes by its name.

use std::ops::Range;

use fastrand::Rng;

use super::{Role, Run, Traits};

/// The source of one launch's arguments. It gives the same ones for the same run.
pub struct Inputs {
    pub run: Run,
    has_nan: bool,
    rng: Rng,
}

/// A view, with elements on either side that no kernel may change.
#[derive(Clone)]
pub struct Window {
    /// The types of an element's scalars.
    pub layout: Vec<String>,
    /// The scalars of all elements.
    pub scalars: Vec<u64>,
    /// The elements that the kernel gets.
    pub inside: Range<usize>,
}

/// What a scalar type's name says.
#[derive(Clone, Copy)]
struct Shape {
    is_float: bool,
    bits: u32,
}

impl Shape {
    fn of(ty: &str) -> Shape {
        Shape {
            is_float: ty.starts_with('f'),
            bits: ty[1..].parse().unwrap_or(1),
        }
    }
}

impl Inputs {
    pub fn new(run: Run, traits: Traits) -> Inputs {
        Inputs {
            run,
            has_nan: traits.has_nan,
            rng: Rng::with_seed(run.seed),
        }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.rng.usize(..end)
    }

    /// Mostly a small value, and often one at an edge of the type. A float is a multiple of one half.
    pub fn scalar(&mut self, ty: &str) -> u64 {
        self.draw(Shape::of(ty))
    }

    fn draw(&mut self, Shape { is_float, bits }: Shape) -> u64 {
        let rng = &mut self.rng;
        if is_float {
            let is_nan = self.has_nan && rng.u32(..6) == 0;
            let number = if is_nan {
                f32::NAN
            } else {
                rng.i32(-16..17) as f32 / 2.0
            };
            return if bits == 32 {
                number.to_bits().into()
            } else {
                f64::from(number).to_bits()
            };
        }
        let half = 1u64 << (bits - 1);
        let number = match rng.u32(..9) {
            0 => [0, u64::MAX, half, half - 1][rng.usize(..4)],
            1 => (1u64 << rng.u32(..bits)).wrapping_add_signed(rng.i64(-1..2)),
            2..4 => rng.u64(..),
            4 => rng.i64(-9..0) as u64,
            _ => rng.u64(..12),
        };
        number & (u64::MAX >> (64 - bits))
    }

    /// A buffer's view, at any small offset. `layout` names the scalars of an element, with spaces between.
    pub fn window(&mut self, role: Role, layout: &str) -> Window {
        let layout = Vec::from_iter(layout.split(' ').map(String::from));
        let Run { long, short, .. } = self.run;
        let len = match role {
            Role::Long | Role::Order | Role::Keys => long,
            Role::Short => short,
            Role::Few => self.below(7),
            Role::Log => 16,
        };
        let before = self.below(8).saturating_sub(2);
        let after = [0, 3, 24, 24][self.below(4)];
        let mut scalars = self.elements(&layout, before);
        match role {
            Role::Order => {
                scalars.extend(0..len as u64);
                self.rng.shuffle(&mut scalars[before..]);
            }
            Role::Keys => scalars.extend((0..len).map(|_| self.below(short) as u64)),
            // With one value among zeros, a sum can end at the very edge of its type.
            _ if len > 0 && self.below(8) == 0 => {
                let (at, edge) = (self.below(len.min(3)), self.elements(&layout, 1));
                let greatest =
                    |(ty, any): (&String, u64)| if ty == "u32" { u32::MAX.into() } else { any };
                scalars.resize((before + at) * layout.len(), 0);
                scalars.extend(layout.iter().zip(edge).map(greatest));
                scalars.resize((before + len) * layout.len(), 0);
            }
            _ => scalars.extend(self.elements(&layout, len)),
        }
        scalars.extend(self.elements(&layout, after));
        Window {
            layout,
            scalars,
            inside: before..before + len,
        }
    }

    fn elements(&mut self, layout: &[String], count: usize) -> Vec<u64> {
        let shapes = Vec::from_iter(layout.iter().map(|ty| Shape::of(ty)));
        let all = shapes.iter().cycle().take(count * layout.len());
        all.map(|shape| self.draw(*shape)).collect()
    }
}

impl Window {
    /// The positions of the scalars that the kernel gets.
    pub fn view(&self) -> Range<usize> {
        self.inside.start * self.layout.len()..self.inside.end * self.layout.len()
    }
}
