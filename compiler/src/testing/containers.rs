//! Lays out the runtime's grids, fields and lists as their constructors do, as kernels rely on that without a check.

use super::arguments::Packed;
use super::seeding::Seeder;
use crate::ir::interpreter::View;
use crate::types::{Struct, Ty};

/// The runtime's `grid::sheet` has these.
const MARGIN: usize = 8;
const PERIODIC: u32 = 2;
const WALLS: usize = 6;
const FIRST_WALL_FOR_FLOATS: usize = 4;

/// And its `grid::sparse::directory` these.
const FIRST_SLOT: usize = 3;
const LIST: usize = 4;

/// The runtime's struct that a type is, by its name and its first field.
fn container(ty: &Ty) -> Option<(&str, &Struct)> {
    let Ty::Struct(instance) = ty else {
        return None;
    };
    let name = instance.definition.name.as_str();
    let known = [
        ("Grid", "finest"),
        ("Field", "elements"),
        ("SparseField", "elements"),
        ("List", "items"),
    ];
    known
        .contains(&(name, &instance.fields.first()?.0))
        .then_some((name, instance))
}

pub fn has_grid(ty: &Ty) -> bool {
    let ty = ty.without_refs();
    container(ty).is_some_and(|(name, _)| name == "Grid") || ty.parts().any(|part| has_grid(&part))
}

/// Draws a container, or gives `false` if the type is none.
pub fn pack(seeder: &mut Seeder, ty: &Ty, packed: &mut Packed) -> bool {
    let Packed { words, buffers } = match container(ty) {
        None => return false,
        Some(("Grid", grid)) => Packed {
            words: grid_words(size(seeder, grid)),
            buffers: Vec::new(),
        },
        Some(("Field", field)) => dense(seeder, field),
        Some(("SparseField", field)) => sparse(seeder, field),
        Some((_, instance)) => {
            let len = seeder.len();
            let items = seeder.elements(&instance.arguments[0], len / 2);
            list(instance, items, seeder.pick(&[len, 4 * len + 64]))
        }
    };
    assert_eq!(
        words.len(),
        ty.words() as usize,
        "the layout of `{ty}` has changed"
    );
    packed.words.extend(words);
    packed.buffers.extend(buffers);
    true
}

pub fn list(list: &Struct, mut items: Vec<u64>, capacity: usize) -> Packed {
    let width = list.arguments[0].scalars().len();
    let count = (items.len() / width) as u64;
    items.resize(capacity * width, 0);
    Packed {
        words: vec![capacity as u32],
        buffers: vec![view(items), view(vec![count])],
    }
}

fn view(scalars: Vec<u64>) -> View {
    View { offset: 0, scalars }
}

fn size<'a>(seeder: &'a Seeder, instance: &Struct) -> &'a [usize] {
    let dimensions = instance
        .arguments
        .iter()
        .find_map(|argument| match argument {
            Ty::Const(dimensions) => Some(*dimensions as usize),
            _ => None,
        });
    &seeder.grid[..dimensions.expect("it has a number of dimensions")]
}

/// The name of a field's last generic argument: its sites, or its storage.
fn flavour(field: &Struct) -> String {
    field.arguments[2].to_string()
}

/// The finest level, with cells of size 1 from the origin on.
fn grid_words(size: &[usize]) -> Vec<u32> {
    let each_axis = |number: f32| size.iter().map(move |_| number.to_bits());
    let cells = size.iter().map(|cells| *cells as u32);
    cells
        .chain([0])
        .chain(each_axis(0.0))
        .chain(each_axis(1.0))
        .collect()
}

/// It has all its levels.
fn dense(seeder: &mut Seeder, field: &Struct) -> Packed {
    let size = size(seeder, field).to_vec();
    let dimensions = size.len();
    let element = &field.arguments[0];
    // For each component, the axes along which it has a point more than there are cells.
    let components = match flavour(field).as_str() {
        "Faces" => Vec::from_iter((0..dimensions).map(|axis| 1 << axis)),
        "Vertices" => vec![usize::MAX],
        _ => vec![0],
    };
    let sheet_len = |level: usize, staggered: usize| {
        let points = |axis: usize| size[axis].div_ceil(1 << level) + (staggered >> axis & 1);
        let table = |across: usize| {
            (0..dimensions)
                .filter(|axis| *axis != across)
                .map(|axis| points(axis) + 2 * MARGIN)
                .product::<usize>()
        };
        (0..dimensions).map(points).product::<usize>()
            + 2 * (0..dimensions).map(table).sum::<usize>()
    };
    let levels = 1 + size
        .iter()
        .max()
        .map_or(0, |longest| longest.next_power_of_two().ilog2() as usize);
    let mut starts = [0; 32];
    let mut stride = 0;
    for (level, start) in starts.iter_mut().enumerate().take(levels) {
        *start = stride as u32;
        stride += components
            .iter()
            .map(|staggered| sheet_len(level, *staggered))
            .max()
            .unwrap_or(0);
    }

    let kinds = if element.scalars().iter().all(|scalar| scalar.is_float()) {
        WALLS
    } else {
        FIRST_WALL_FOR_FLOATS
    };
    let walls = Vec::from_iter((0..dimensions).flat_map(|axis| {
        let drawn = [(); 2].map(|()| seeder.below(kinds) as u32);
        let drawn = if drawn.contains(&PERIODIC) {
            [PERIODIC; 2]
        } else {
            drawn
        };
        seeder.walls.get(axis).copied().unwrap_or(drawn)
    }));
    let words = [
        &grid_words(&size),
        &[levels as u32][..],
        &starts,
        &[stride as u32],
        &walls.repeat(dimensions),
    ]
    .concat();
    Packed {
        words,
        buffers: vec![view(seeder.elements(element, stride * components.len()))],
    }
}

/// It has room for all blocks, each in the slot of its own number, and some of its cells are active.
fn sparse(seeder: &mut Seeder, field: &Struct) -> Packed {
    let size = size(seeder, field).to_vec();
    let dimensions = size.len();
    let element = &field.arguments[0];
    let side = [256, 16, 8][dimensions - 1];
    let cells = usize::pow(side, dimensions as u32);
    let blocks = Vec::from_iter(size.iter().map(|cells| cells.div_ceil(side)));
    let all: usize = blocks.iter().product();
    let is_paged = flavour(field) != "Bitmasked";
    let has_bits = flavour(field) != "PagedBlocks";
    let is_prime = |number: &usize| (2..*number).all(|divisor| !number.is_multiple_of(divisor));
    let slots = if is_paged {
        (all.max(2)..).find(is_prime).unwrap_or(all)
    } else {
        all
    };

    let bits = LIST + all * (1 + dimensions);
    let places = bits + (FIRST_SLOT + slots) * cells / 32;
    let owners = places + FIRST_SLOT + slots;
    let table = owners + FIRST_SLOT + slots;
    let mut directory = vec![0; table + all + 1];
    let width = element.scalars().len();
    let mut elements = vec![0; (FIRST_SLOT + slots) * cells * width];
    for number in 0..all {
        if seeder.below(3) == 0 {
            continue;
        }
        let slot = FIRST_SLOT + number;
        let block = digits(number, &blocks);
        for within in 0..cells {
            let steps = digits(within, &vec![side; dimensions]);
            let is_inside =
                (0..dimensions).all(|axis| block[axis] * side + steps[axis] < size[axis]);
            if is_inside && (within == 0 || seeder.below(4) == 0) {
                let bit = if has_bits { within } else { 0 };
                directory[bits + (slot * cells + bit) / 32] |= 1 << (bit % 32);
                elements[(slot * cells + within) * width..][..width]
                    .copy_from_slice(&seeder.elements(element, 1));
            }
        }
        let place = directory[0];
        directory[0] += 1;
        directory[LIST + place * (1 + dimensions)..][..=dimensions]
            .copy_from_slice(&[&[slot], &block[..]].concat());
        directory[places + slot] = place;
        directory[owners + slot] = if is_paged { number + 1 } else { 0 };
        directory[table + number] = slot;
    }
    let shape = blocks
        .into_iter()
        .chain([all, all, slots, bits, places, owners, table]);
    Packed {
        words: grid_words(&size)
            .into_iter()
            .chain(shape.map(|word| word as u32))
            .collect(),
        buffers: vec![
            view(elements),
            view(directory.into_iter().map(|word| word as u64).collect()),
        ],
    }
}

/// A number in mixed radix, the lowest digit first.
fn digits(mut number: usize, radices: &[usize]) -> Vec<usize> {
    let digit = |radix: &usize| {
        let digit = number % radix;
        number /= radix;
        digit
    };
    radices.iter().map(digit).collect()
}
