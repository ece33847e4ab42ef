//! Draws arguments from a kernel's signature.
//!
//! Most kernels panic unless their arguments fit together. So a seed first picks two sizes and a style, and then takes
//! lengths, counts and indices from those sizes.

use super::arguments::Packed;
use super::containers;
use crate::ir::interpreter::{Environment, View};
use crate::types::{Scalar, Ty};

pub struct Seeder {
    state: u64,
    sizes: [usize; 2],
    /// The length that most slices have, and whether some have another.
    len: usize,
    lens_differ: bool,
    /// Integers in buffers stay below this.
    bound: usize,
    style: Style,
    /// What all fields and grids of a call have in common.
    pub grid: [usize; 3],
    pub walls: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Floats are small whole numbers, which add up exactly in any order.
    Whole,
    /// The same, and integers rise along a buffer, as the starts of rows do.
    Rising,
    /// Floats use all their digits, and integers may be negative.
    Rough,
    /// Some floats are NaN or infinite, and some integers have any bits.
    Wild,
}

impl Seeder {
    pub fn new(seed: u64) -> Seeder {
        let mut seeder = Seeder::plain(seed);
        // Sizes around those of a tile and of a group.
        let rows = seeder.pick(&[0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 130, 256, 300]);
        let columns = seeder
            .pick(&[1, 2, 3, 4, 6, 18, 40, 129])
            .min(4000 / rows.max(1));
        seeder.sizes = [rows, columns];
        let square = if rows <= 64 { rows * rows } else { rows };
        seeder.len = seeder.pick(&[
            rows,
            rows,
            rows * columns,
            square,
            square.max(rows * columns) + 4,
        ]);
        seeder.lens_differ = seeder.below(3) == 0;
        seeder.bound = seeder
            .pick(&[2, rows.min(columns), rows.min(seeder.len), seeder.len])
            .max(1);
        seeder.style = seeder.pick(&[
            Style::Whole,
            Style::Whole,
            Style::Rising,
            Style::Rough,
            Style::Rough,
            Style::Wild,
        ]);
        seeder.grid = [rows.clamp(1, 20), columns.min(18), 1 + seeder.below(4)];
        seeder
    }

    /// One whose numbers are small and whole.
    pub fn plain(seed: u64) -> Seeder {
        Seeder {
            state: seed,
            sizes: [4, 4],
            len: 4,
            lens_differ: false,
            bound: 4,
            style: Style::Whole,
            grid: [4; 3],
            walls: Vec::new(),
        }
    }

    /// SplitMix64.
    fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn environment(&mut self) -> Environment {
        Environment {
            is_software: self.below(2) == 0,
            has_debug_assertions: self.below(2) == 0,
            unmarked: 1 + self.below(5) as u8,
        }
    }

    pub fn argument(&mut self, ty: &Ty) -> Packed {
        let mut packed = Packed::default();
        self.pack(ty, &mut packed);
        packed
    }

    fn pack(&mut self, ty: &Ty, packed: &mut Packed) {
        let variants = ty.variants().len();
        match ty {
            _ if containers::pack(self, ty, packed) => {}
            Ty::Ref(target) => self.pack(target, packed),
            Ty::Slice(element) => {
                let len = self.len();
                packed.buffers.push(View {
                    offset: self.below(6) as u32,
                    scalars: self.elements(element, len),
                });
            }
            Ty::Scalar(scalar) if scalar.is_integer() && self.below(6) != 0 => {
                let [rows, columns] = self.sizes;
                let small = 1 + self.below(4);
                packed.push(
                    *scalar,
                    scalar.wrap(self.pick(&[rows, rows, columns, small]) as i128),
                );
            }
            Ty::Scalar(scalar) => packed.push(*scalar, self.scalar(*scalar)),
            _ if variants > 0 => {
                packed.words.push(self.below(variants) as u32);
                ty.parts().skip(1).for_each(|part| self.pack(&part, packed));
            }
            _ => ty.parts().for_each(|part| self.pack(&part, packed)),
        }
    }

    pub fn len(&mut self) -> usize {
        let [rows, columns] = self.sizes;
        match self.lens_differ {
            true => self.pick(&[
                self.len,
                self.len,
                rows,
                columns,
                self.len + 1,
                2 * self.len + 3,
                256,
            ]),
            false => self.len,
        }
    }

    pub fn elements(&mut self, element: &Ty, len: usize) -> Vec<u64> {
        let scalars = element.scalars().repeat(len);
        let mut bits = Vec::from_iter(scalars.into_iter().map(|scalar| self.scalar(scalar)));
        if self.style == Style::Rising && element.as_scalar().is_some_and(Scalar::is_integer) {
            bits.sort_unstable();
        }
        bits
    }

    fn scalar(&mut self, scalar: Scalar) -> u64 {
        let is_odd_one = self.style == Style::Wild && self.below(8) == 0;
        let is_rough = matches!(self.style, Style::Rough | Style::Wild);
        match scalar {
            Scalar::Bool => self.bits() & 1,
            _ if scalar.is_float() && is_odd_one => scalar.round(self.pick(&[
                f64::NAN,
                f64::NAN,
                f64::INFINITY,
                f64::NEG_INFINITY,
                0.0,
            ])),
            _ if scalar.is_float() && is_rough => {
                scalar.round(self.bits() as i64 as f64 / 2f64.powi(61))
            }
            _ if scalar.is_float() => scalar.round(self.below(8) as f64 - 3.0),
            _ if is_odd_one || (is_rough && scalar.is_narrow()) => scalar.wrap(self.bits().into()),
            _ if is_rough && scalar.is_signed() => {
                scalar.wrap(self.below(2 * self.bound) as i128 - self.bound as i128)
            }
            _ => scalar.wrap(self.below(self.bound) as i128),
        }
    }
}
