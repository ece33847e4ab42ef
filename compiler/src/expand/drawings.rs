//! What the runtime has to know of a fragment shader, as its `Drawing`.

use super::tables::{list, source};
use crate::codegen::glsl::Excess;
use crate::ir::Space;
use crate::lower::fragment::{Drawing, Role, Section, Update};
use crate::types::Scalar;

pub fn table(
    Drawing {
        textures,
        sections,
        owners,
        geometry,
        has_checks,
        is_long,
        ..
    }: &Drawing,
    beyond_webgl: Option<Excess>,
) -> String {
    let beyond_webgl = beyond_webgl.map_or("None".into(), |Excess { span, limit }| {
        format!("Some(({}, {:?}))", source(span), limit.needs())
    });
    format!(
        "Some(&Drawing {{
            textures: {}, sections: {}, targets: {}, digits: {}, geometry: {geometry}, has_checks: {has_checks},
            is_long: {is_long}, beyond_webgl: {beyond_webgl},
        }})",
        list(textures, |space| memory(*space)),
        list(sections, section),
        list(&owners.targets, |target| format!("Target({}, {}, {})", target.buffer, target.span, target.is_one_word)),
        owners.digits.len().max(1),
    )
}

fn section(
    Section {
        role,
        first,
        records,
        target,
    }: &Section,
) -> String {
    let role = match role {
        Role::Totals => "Totals".into(),
        Role::Panic => "Panic".into(),
        Role::Saved => "Saved".into(),
        Role::Lines => "Lines".into(),
        Role::Words(space) => format!("Words({})", memory(*space)),
        Role::Update(Update {
            space,
            op,
            scalar,
            stride,
            offsets,
        }) => {
            let number = match scalar {
                Scalar::F32 => "Float",

                _ if scalar.is_signed() && !scalar.is_wide() => "Signed",
                _ => "Unsigned",
            };
            let width = if *scalar == Scalar::Bool {
                32
            } else {
                scalar.width()
            };
            let operation = format!("Operation(Combine::{op:?}, Number::{number}, {width})");
            format!(
                "Update({}, {operation}, {stride}, &{offsets:?})",
                memory(*space)
            )
        }
    };
    format!(
        "Section {{ role: Role::{role}, first: {first}, records: {records}, is_owned: {} }}",
        target.is_some()
    )
}

fn memory(space: Space) -> String {
    if let Space::Buffer(buffer) = space {
        format!("Some({buffer})")
    } else {
        "None".into()
    }
}
