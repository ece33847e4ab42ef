//! A kernel's parameters, and the code that launches it with random arguments.

use super::Generator;
use super::scope::{Access, Place};
use crate::Choose;
use crate::types::Ty;

/// The buffer to which iterations add their witnesses.
pub const LOG: &str = "log";

pub struct Signature {
    /// Each with the expression that draws its argument from `it`, the runner's `Inputs`.
    values: Vec<(Place, String)>,
    buffers: Vec<Place>,
}

impl Signature {
    pub fn random(generator: &mut Generator) -> Signature {
        let compound = generator.ty(2);
        let literals = [(); 3]
            .map(|()| compound.literal(&mut generator.rng))
            .join(", ");
        let mut numbers = generator.scalars.clone();
        numbers.retain(|it| !matches!(it, Ty::Bool | Ty::Usize));
        let rng = &mut generator.rng;
        let values = [
            ("n", Ty::Usize, "it.n".into()),
            ("m", Ty::U32, "it.value()".into()),
            ("d", rng.pick(&numbers), "it.value()".into()),
            ("h", rng.pick(&numbers), "it.value()".into()),
            ("flag", Ty::Bool, "it.below(2) == 0".into()),
            ("whole", compound, format!("[{literals}][it.below(3)]")),
        ];
        let values = values
            .map(|(name, ty, argument)| (Place::variable(name, &ty, Access::Read), argument))
            .into();

        let mut buffers = vec![Place::slice(
            "cells",
            &Ty::pod(rng, &numbers),
            Access::Write,
        )];
        buffers
            .extend(["a", "b"].map(|name| Place::slice(name, &rng.pick(&numbers), Access::Read)));
        buffers.extend(
            ["x", "y", "z"].map(|name| Place::slice(name, &rng.pick(&numbers), Access::Write)),
        );
        // With few buffers in reach, more values stay on the host, and more accesses meet.
        let kept = rng.pick(&[40, 60, 90]);
        buffers.retain(|_| rng.percent(kept));
        buffers.push(Place::slice(LOG, &Ty::U32, Access::Write));
        Signature { values, buffers }
    }

    /// What the kernel's own code may use.
    pub fn places(&self) -> Vec<Place> {
        let values = self.values.iter().map(|(place, _)| place);
        values
            .chain(&self.buffers)
            .filter(|it| it.root != LOG)
            .cloned()
            .collect()
    }

    pub fn parameters(&self) -> String {
        let values = self
            .values
            .iter()
            .map(|(it, _)| format!("{}: {}", it.root, it.ty));
        let buffers = self
            .buffers
            .iter()
            .map(|it| format!("{}: {}[{}]", it.root, it.access.borrow(), it.ty));
        Vec::from_iter(values.chain(buffers)).join(", ")
    }

    /// The function that the runner calls.
    pub fn check(&self, seed: u64) -> String {
        let mut arguments = String::from_iter(
            self.values
                .iter()
                .map(|(_, argument)| format!(", {argument}")),
        );
        let (mut before, mut after) = (String::new(), String::new());
        for Place {
            root, ty, access, ..
        } in &self.buffers
        {
            before += &format!("let mut {root} = it.plenty::<{ty}>()?;\n");
            arguments += &format!(", {root}.view()?");
            if *access == Access::Write {
                after += &format!("it.read({root:?}, &{root})?;\n");
            }
        }
        format!(
            "pub fn check(devices: &Devices) -> Report {{\n\
             differential::check(devices, {seed}, differential::SIZES, |it| {{\n\
             {before}let result = k(it.device{arguments})?;\nit.returned(&result);\n{after}Ok(())\n}})\n}}\n"
        )
    }
}
