//! Which programs a kernel can need, whatever its arguments, and linking them ahead of use.

use super::Fragment;
use super::shaders::{Form, Shader};
use crate::Error;
use crate::tables::KernelTable;
use crate::tables::drawing::{Drawing, Role, Section};

impl Fragment {
    /// Links what these loaded kernels lack, and what writes and resizes buffers.
    pub(super) fn link_missing(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        let of_kernels = kernels.iter().flat_map(|&kernel| {
            self.needs(kernel)
                .into_iter()
                .map(move |shader| (shader, Some(kernel)))
        });
        let mut missing = Vec::<(Shader, _)>::new();
        for (shader, kernel) in of_kernels.chain([(Shader::Copy, None)]) {
            if self.position(shader).is_err() && missing.iter().all(|(known, _)| *known != shader) {
                missing.push((shader, kernel));
            }
        }
        self.gl.warm_tally()?;
        self.link(&missing)
    }

    /// Debug builds check every program that a launch links against this list.
    pub(super) fn needs(&self, kernel: &KernelTable) -> Vec<Shader> {
        let mut shaders = Vec::new();
        for id in kernel.shaders_for(&self.gl.capabilities.quirks) {
            let drawing = kernel.shader(id).drawing();
            shaders.extend(
                self.forms(drawing)
                    .map(|form| Shader::Task(kernel.id(), id, form)),
            );
            shaders.extend(
                drawing
                    .sections
                    .iter()
                    .flat_map(|section| self.appliers(drawing, section)),
            );
        }
        shaders.push(Shader::Copy);
        shaders
    }

    /// Only a launch shows whether the targets can be drawn, and in which order their elements lie.
    fn forms(&self, drawing: &Drawing) -> impl Iterator<Item = Form> {
        let targets = if self.may_draw_targets(drawing) {
            drawing.targets.len()
        } else {
            0
        };
        let of_targets = (0..targets)
            .flat_map(|index| [true, false].map(|is_in_order| Form::Target { index, is_in_order }));
        let store_buffers = [false].into_iter().chain((targets > 0).then_some(true));
        let store_buffers = store_buffers
            .filter(|&without_targets| self.has_store_buffer(drawing, without_targets));
        of_targets.chain(store_buffers.map(|without_targets| Form::StoreBuffer { without_targets }))
    }

    /// The shared shaders that carry out a section's records.
    fn appliers(&self, drawing: &Drawing, section: &Section) -> Vec<Shader> {
        match section.role {
            Role::Panic if !self.can_panic(drawing) => Vec::new(),
            Role::Panic | Role::Saved => vec![Shader::First],
            Role::Lines => vec![Shader::CopySection],
            Role::Totals | Role::Words(_) => vec![Shader::Words],
            Role::Update(_, operation, ..) => self.update_shaders(operation),
        }
    }
}
