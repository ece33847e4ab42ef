//! Puts a launch's arguments on a device, and reads back what the kernel left in them.

use std::fmt::Debug;

use vitric::bytemuck::{self, Pod};
use vitric::grid::{Boundary, Field, Grid, List};
use vitric::{Buffer, Device, Element, Error, View};

use super::verdict::Output;
use crate::case::{Failure, Inputs, Role, Traits, Window};

/// One call of a kernel.
pub struct Launch<'a> {
    pub device: &'a Device,
    pub inputs: Inputs,
    /// That of each list.
    capacity: usize,
    traits: Traits,
    /// What the kernel returned, as text.
    pub(super) result: Result<String, Error>,
    pub(super) outputs: Vec<Output>,
    /// What is wrong whatever another back end does.
    pub(super) failure: Option<Failure>,
}

/// A [`Window`] on a device.
pub struct Placed<T: Pod> {
    buffer: Buffer<T>,
    window: Window,
}

impl<T: Pod> Placed<T> {
    pub fn view(&mut self) -> Result<&mut View<T>, Error> {
        self.buffer.slice_mut(self.window.inside.clone())
    }
}

impl<'a> Launch<'a> {
    pub(super) fn new(
        device: &'a Device,
        inputs: Inputs,
        capacity: usize,
        traits: Traits,
    ) -> Launch<'a> {
        Launch {
            device,
            inputs,
            capacity,
            traits,
            result: Ok(String::new()),
            outputs: Vec::new(),
            failure: None,
        }
    }

    pub fn scalar<T: Pod>(&mut self, ty: &str) -> T {
        bytemuck::pod_read_unaligned(&self.inputs.scalar(ty).to_le_bytes()[..size_of::<T>()])
    }

    pub fn buffer<T: Pod>(&mut self, role: Role, layout: &str) -> Result<Placed<T>, Error> {
        let window = self.inputs.window(role, layout);
        let bytes = bytes_of(&window);
        let elements = Vec::from_iter(
            bytes
                .chunks(size_of::<T>())
                .map(bytemuck::pod_read_unaligned),
        );
        let buffer = self.device.upload(&elements)?;
        Ok(Placed { buffer, window })
    }

    pub fn list(&mut self) -> Result<List<u32>, Error> {
        List::with_capacity(self.device, self.capacity)
    }

    pub fn field<T: Element>(&mut self, ty: &str) -> Result<Field<T, 2>, Error> {
        let size = [self.inputs.run.w.max(1), self.inputs.run.h.max(1)];
        let mut field = Field::from_fn(self.device, Grid::new(size), |_| self.scalar(ty))?;
        field.set_boundaries(match self.inputs.below(3) {
            0 => Boundary::Mirror,
            1 => Boundary::Periodic,
            _ => Boundary::Constant(self.scalar(ty)),
        })?;
        Ok(field)
    }

    /// Waits for the kernel, and notes how it ended.
    pub fn ended(&mut self, result: Result<impl Debug, Error>) {
        // Drivers need not keep the sign of a zero.
        let text = result.map(|result| format!("{result:?}").replace("-0.0", "0.0"));
        let waited = self.device.sync();
        self.result = text.and_then(|text| waited.map(|()| text));
    }

    pub fn read<T: Pod>(&mut self, name: &'static str, placed: Placed<T>) -> Result<(), Error> {
        let Placed { buffer, mut window } = placed;
        window.scalars = scalars_of(bytemuck::cast_slice(&buffer.to_vec()?), &window.layout);
        self.outputs.push(Output { name, window });
        Ok(())
    }

    pub fn read_list(&mut self, name: &'static str, list: &List<u32>) -> Result<(), Error> {
        let mut items = list.to_vec()?;
        if list.len() != items.len() || items.len() > self.capacity {
            let details = format!(
                "{name} has the length {}, and {} items",
                list.len(),
                items.len()
            );
            self.failure = Some(Failure::new("state of a list", details));
        }
        if self.traits.pushes_in_parallel {
            items.sort_unstable();
        }
        self.note(name, "u32", &items);
        Ok(())
    }

    pub fn read_field<T: Element>(
        &mut self,
        name: &'static str,
        ty: &str,
        field: &Field<T, 2>,
    ) -> Result<(), Error> {
        field.to_vec().map(|cells| self.note(name, ty, &cells))
    }

    fn note<T: Pod>(&mut self, name: &'static str, ty: &str, elements: &[T]) {
        let layout = vec![ty.to_owned()];
        let window = Window {
            scalars: scalars_of(bytemuck::cast_slice(elements), &layout),
            layout,
            inside: 0..elements.len(),
        };
        self.outputs.push(Output { name, window });
    }
}

fn sizes(layout: &[String]) -> impl Iterator<Item = usize> {
    let bytes = |ty: &String| ty[1..].parse().map_or(1, |bits: usize| bits / 8);
    Vec::from_iter(layout.iter().map(bytes)).into_iter().cycle()
}

fn bytes_of(window: &Window) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (bits, size) in window.scalars.iter().zip(sizes(&window.layout)) {
        bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
    }
    bytes
}

fn scalars_of(mut bytes: &[u8], layout: &[String]) -> Vec<u64> {
    let scalar = |size| {
        let mut all = [0; 8];
        all[..size].copy_from_slice(bytes.split_off(..size)?);
        Some(u64::from_le_bytes(all))
    };
    sizes(layout).map_while(scalar).collect()
}
