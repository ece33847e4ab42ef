//! The arguments of one call of a kernel.

use std::rc::Rc;

use super::seeding::Seeder;
use crate::ir::interpreter::{Environment, Inputs, View};
use crate::types::{Scalar, Ty};

/// One of a kernel's parameters.
pub struct Parameter {
    /// As it is written, or `_` for a pattern.
    pub name: String,
    /// Without the reference, if it is one.
    pub ty: Ty,
}

/// What a kernel is called with. [`Stages::arguments`](super::Stages::arguments) draws them all from a seed, and the
/// methods here replace those that matter.
#[derive(Clone)]
pub struct Arguments {
    parameters: Rc<[Parameter]>,
    /// One for each parameter.
    packed: Vec<Packed>,
    /// It also picks the order of parallel iterations.
    pub seed: u64,
    /// What the kernel learns of the device and the build.
    pub environment: Environment,
    /// The operations that the kernel may take as it is written.
    pub steps: u64,
    /// Whether they are known to keep each `#[independent]`. If not, a race in such a loop is put down to them.
    pub keep_promises: bool,
}

/// An argument as the runtime hands it over.
#[derive(Clone, Default)]
pub(super) struct Packed {
    pub words: Vec<u32>,
    pub buffers: Vec<View>,
}

/// A number of any type. It is converted to that of the scalar which it stands for, as by `as`.
pub trait Number: Copy {
    /// Its bits as a scalar of this type.
    fn bits(self, scalar: Scalar) -> u64;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn bits(self, scalar: Scalar) -> u64 {
                if scalar.is_float() { scalar.round(self as f64) } else { scalar.wrap(self as i128) }
            }
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, usize, f32, f64);

/// The very bits of a scalar.
#[derive(Clone, Copy)]
pub struct Bits(pub u64);

impl Number for Bits {
    fn bits(self, scalar: Scalar) -> u64 {
        scalar.wrap(self.0.into())
    }
}

impl Arguments {
    pub(super) fn seeded(parameters: Rc<[Parameter]>, seed: u64) -> Arguments {
        let mut seeder = Seeder::new(seed);
        let packed = parameters
            .iter()
            .map(|parameter| seeder.argument(&parameter.ty))
            .collect();
        Arguments {
            parameters,
            packed,
            seed,
            environment: seeder.environment(),
            steps: 400_000,
            keep_promises: false,
        }
    }

    /// Sets a parameter that is one number.
    #[track_caller]
    pub fn value(self, name: &str, number: impl Number) -> Arguments {
        self.scalars(name, [number])
    }

    /// Sets a slice, or a value of any type, to these scalars in memory order. An enum starts with its variant's index.
    #[track_caller]
    pub fn scalars<N: Number>(
        mut self,
        name: &str,
        numbers: impl IntoIterator<Item = N>,
    ) -> Arguments {
        let (ty, packed) = self.find(name);
        match ty {
            Ty::Slice(element) => packed.buffers[0].scalars = convert(element, numbers),
            _ => {
                assert!(ty.is_data(), "`{name}` holds buffers");
                packed.words.clear();
                let scalars = convert(ty, numbers);
                assert_eq!(scalars.len(), ty.scalars().len(), "`{name}` is a `{ty}`");
                ty.scalars()
                    .into_iter()
                    .zip(scalars)
                    .for_each(|(scalar, bits)| packed.push(scalar, bits));
            }
        }
        self
    }

    /// Gives a slice so many elements, which are small whole numbers drawn from the seed.
    #[track_caller]
    pub fn len(mut self, name: &str, len: usize) -> Arguments {
        let mut seeder = Seeder::plain(name.bytes().fold(self.seed, |seed, byte| {
            seed.rotate_left(8) ^ u64::from(byte)
        }));
        let (ty, packed) = self.find(name);
        packed.buffers[0].scalars = seeder.elements(&ty.part(0), len);
        self
    }

    /// Makes a slice a view that starts at this element of its buffer.
    #[track_caller]
    pub fn offset(mut self, name: &str, offset: u32) -> Arguments {
        self.find(name).1.buffers[0].offset = offset;
        self
    }

    /// Sets a `List` to these scalars, with room for `capacity` elements.
    #[track_caller]
    pub fn list<N: Number>(
        mut self,
        name: &str,
        numbers: impl IntoIterator<Item = N>,
        capacity: usize,
    ) -> Arguments {
        let (ty, packed) = self.find(name);
        let Ty::Struct(list) = ty else {
            panic!("`{name}` is no list")
        };
        *packed = super::containers::list(list, convert(&list.arguments[0], numbers), capacity);
        self
    }

    /// Draws every field and grid anew, with so many cells along each axis. `walls` are the runtime's `Wall`s by their
    /// numbers, at the low and the high end of each axis; if there are none, they are drawn too.
    pub fn grids(mut self, size: &[usize], walls: &[[u32; 2]]) -> Arguments {
        let mut seeder = Seeder::plain(self.seed);
        seeder.grid[..size.len()].copy_from_slice(size);
        seeder.walls = walls.to_vec();
        for (parameter, packed) in self.parameters.iter().zip(&mut self.packed) {
            if super::containers::has_grid(&parameter.ty) {
                *packed = seeder.argument(&parameter.ty);
            }
        }
        self
    }

    /// Allows the kernel as it is written so many operations.
    pub fn steps(self, steps: u64) -> Arguments {
        Arguments { steps, ..self }
    }

    /// Has the device be a software renderer, or not.
    pub fn software(mut self, is_software: bool) -> Arguments {
        self.environment.is_software = is_software;
        self
    }

    #[track_caller]
    fn find(&mut self, name: &str) -> (&Ty, &mut Packed) {
        let Some(position) = self
            .parameters
            .iter()
            .position(|parameter| parameter.name == name)
        else {
            panic!("the kernel has no parameter `{name}`")
        };
        (&self.parameters[position].ty, &mut self.packed[position])
    }

    /// As the interpreter takes them. The buffers that arguments hold come after the slices.
    pub fn inputs(&self) -> Inputs {
        let mut arguments = Vec::from_iter(self.parameters.iter().zip(&self.packed));
        let words = self
            .packed
            .iter()
            .flat_map(|packed| &packed.words)
            .copied()
            .collect();
        arguments.sort_by_key(|(parameter, _)| {
            !matches!(parameter.ty, Ty::Slice(_)) && parameter.ty.holds_buffers()
        });
        let buffers = arguments
            .iter()
            .flat_map(|(_, packed)| &packed.buffers)
            .cloned()
            .collect();
        Inputs {
            words,
            buffers,
            environment: Some(self.environment),
        }
    }
}

impl std::fmt::Display for Arguments {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        const SHOWN: usize = 12;
        write!(f, "seed {}", self.seed)?;
        for (Parameter { name, ty }, Packed { words, buffers }) in
            self.parameters.iter().zip(&self.packed)
        {
            match (ty, &words[..], &buffers[..]) {
                (Ty::Scalar(scalar), [word], _) => {
                    write!(f, "; {name} = {}", text(*scalar, (*word).into()))?
                }
                (Ty::Slice(element), _, [view]) => {
                    let types = element.scalars();
                    let shown = types.iter().cycle().zip(&view.scalars).take(SHOWN);
                    let shown = Vec::from_iter(shown.map(|(scalar, bits)| text(*scalar, *bits)));
                    let len = view.scalars.len() / types.len();
                    write!(
                        f,
                        "; {name} = {len} from {} on: [{}]",
                        view.offset,
                        shown.join(", ")
                    )?
                }
                _ => write!(f, "; {name} = words {:?}", &words[..words.len().min(SHOWN)])?,
            }
        }
        Ok(())
    }
}

impl Packed {
    pub fn push(&mut self, scalar: Scalar, bits: u64) {
        self.words.push(bits as u32);
        self.words
            .extend(scalar.is_wide().then_some((bits >> 32) as u32));
    }
}

fn text(scalar: Scalar, bits: u64) -> String {
    crate::ir::interpreter::Datum::exact(bits).text(scalar)
}

/// Any number of values of a type.
fn convert<N: Number>(ty: &Ty, numbers: impl IntoIterator<Item = N>) -> Vec<u64> {
    let scalars = ty.scalars().into_iter().cycle();
    scalars
        .zip(numbers)
        .map(|(scalar, number)| number.bits(scalar))
        .collect()
}
