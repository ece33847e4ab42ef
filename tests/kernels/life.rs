//! The `life` example: its kernel, its reader and its pictures.

#[path = "../../examples/life/draw.rs"]
mod draw;
#[path = "../../examples/life/rle.rs"]
mod rle;
#[path = "../../examples/life/rule.rs"]
mod rule;
#[path = "../../examples/life/world.rs"]
mod world;

use std::collections::HashSet;

use vitric::Device;
use vitric::glam::IVec2;

use crate::harness::{Random, each_backend_but_fragment, skips_long_tests};
use rle::Pattern;
use rule::Rule;
use world::{World, bounds};

const PLANE: u32 = 65_536;
const R_PENTOMINO: &str = include_str!("../../examples/life/r-pentomino.rle");
const GUN: &str = include_str!("../../examples/life/gun.rle");

fn read(file: impl AsRef<[u8]>) -> Pattern {
    let file = file.as_ref();
    rle::parse(file, PLANE).unwrap_or_else(|error| panic!("{}: {error:#}", file.escape_ascii()))
}

fn world(gpu: &Device, side: u32, file: &str) -> Result<World, vitric::Error> {
    let Pattern { rule, cells } = read(file);
    World::new(gpu, side, rule, cells)
}

fn population_at(gpu: &Device, world: &mut World, generation: u64) -> usize {
    world.advance_to(gpu, generation).unwrap();
    world.cells.len()
}

#[test]
fn the_r_pentomino_settles() {
    if skips_long_tests() {
        return;
    }
    each_backend_but_fragment(|gpu| {
        let mut world = world(gpu, PLANE, R_PENTOMINO)?;
        assert_eq!(
            bounds(&world.cells),
            Some([IVec2::splat(32_766), IVec2::splat(32_768)])
        );
        assert_eq!(
            [100, 1103].map(|generation| population_at(gpu, &mut world, generation)),
            [121, 116]
        );
        assert_eq!(
            bounds(&world.cells).map(|[low, high]| high - low + 1),
            Some(IVec2::new(501, 525))
        );
        assert_eq!(population_at(gpu, &mut world, 1104), 116);
        Ok(())
    });
}

#[test]
fn the_gun_fires_a_glider_every_30_generations() {
    each_backend_but_fragment(|gpu| {
        let mut world = world(gpu, 1024, GUN)?;
        assert_eq!(
            [0, 30, 60, 210].map(|generation| population_at(gpu, &mut world, generation)),
            [36, 41, 46, 71]
        );
        Ok(())
    });
}

fn next_by_definition(rule: Rule, live: &HashSet<IVec2>) -> HashSet<IVec2> {
    let around = |cell: IVec2| (0..9).map(move |i| cell + IVec2::new(i % 3, i / 3) - 1);
    let lives = |cell: &IVec2| {
        let neighbours = around(*cell)
            .filter(|other| other != cell && live.contains(other))
            .count();
        (if live.contains(cell) {
            rule.survival
        } else {
            rule.birth
        }) >> neighbours
            & 1
            == 1
    };
    HashSet::<_>::from_iter(live.iter().flat_map(|cell| around(*cell)))
        .into_iter()
        .filter(lives)
        .collect()
}

/// The scattered cells outgrow the first pool and, under B1, the first list.
#[test]
fn other_rules_keep_their_definition_as_room_runs_out() {
    let mut random = Random(6);
    let mut cell =
        |side: u32| IVec2::new((random.bits() % side) as i32, (random.bits() % side) as i32);
    let cells = Vec::from_iter(HashSet::<_>::from_iter(
        (0..200).map(|i| cell(if i < 40 { 400 } else { 16 })),
    ));
    each_backend_but_fragment(|gpu| {
        for rule in ["B36/S23", "B1/S08"].map(|name| Rule::parse(name).unwrap()) {
            let mut world = World::new(gpu, 1000, rule, cells.clone())?;
            let start = HashSet::from_iter(world.cells.clone());
            let expected = (0..5).fold(start, |live, _| next_by_definition(rule, &live));
            assert_eq!(population_at(gpu, &mut world, 5), expected.len());
            assert!(world.cells.iter().all(|cell| expected.contains(cell)));
        }
        Ok(())
    });
}

#[test]
fn a_glider_stops_at_the_edge_and_an_empty_plane_takes_no_time() {
    each_backend_but_fragment(|gpu| {
        let error = world(gpu, 23, "bo$2bo$3o!")?
            .advance_to(gpu, 100)
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "the pattern reaches the edge of the 23 x 23 plane at generation 37"
        );
        assert_eq!(population_at(gpu, &mut world(gpu, 23, "2o!")?, u64::MAX), 0);
        Ok(())
    });
}

#[test]
fn patterns_are_read_as_people_save_them() {
    let cells = [[0, 0], [11, 0], [12, 0], [1, 3]]
        .map(IVec2::from_array)
        .to_vec();
    let (expected, plain) = (
        Pattern {
            rule: Rule::LIFE,
            cells,
        },
        "x = 13, y = 4, rule = B3/S23\no10b2o3$bo!\n",
    );
    let changes = [
        ("x =", "#N x = 1!\n\n  #R -6 -2\nx ="),
        ("x =", "\u{feff}x ="),
        ("\n", "\r\n\r\n"),
        ("\n", "\r"),
        ("\n", " # a note\n"),
        ("10b", "1 \n#C between\n0\nb"),
        ("3$", "5b $\t2$"),
        ("o10b2o", "O10B2O"),
        ("o10b2o", "A10.2A"),
        (" ", ""),
        (",", ""),
        ("x = 13, y = 4, rule", " Y\t=4 ,X=  13,RULE"),
        ("x = 13, y = 4", "x = 0, y = 0"),
        ("x = 13, y = 4", "x = 65536, y = 65536"),
        ("x = 13, y = 4, rule = B3/S23", ""),
        (", rule = B3/S23", ""),
        (" rule = B3/S23", ""),
        ("!", "! 3o, x = 1.\nmore"),
        ("!", ""),
    ];
    let spellings =
        ["b3/s23", "23/3", "Life", "B3S23", "S32/B3", "B3 / S23"].map(|name| ("B3/S23", name));
    for (from, to) in changes.into_iter().chain(spellings) {
        assert_eq!(
            read(plain.replace(from, to)),
            expected,
            "{from:?} as {to:?}"
        );
    }
    assert_eq!(
        read([b"#O Andr\xe9\n", plain.as_bytes()].concat()),
        expected
    );
    assert_eq!(
        read(Vec::from_iter(
            format!("\u{feff}{plain}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
        )),
        expected
    );
    assert_eq!(read("x = 0, y = 0\n!").cells, []);
    assert_eq!(
        read("#r 23/36\no!").rule,
        Rule {
            birth: 0b100_1000,
            survival: 0b1100
        }
    );
    assert_eq!(
        read("x = 1, y = 1, rule = B2/S\no!").rule,
        Rule {
            birth: 0b100,
            survival: 0
        }
    );
}

#[test]
fn broken_files_are_refused_with_their_line() {
    let refusals = [
        ("", "line 1: the file holds no pattern"),
        (
            "#C\r\nx = 3, y = 3\r\n",
            "line 2: the file holds no pattern",
        ),
        (
            "x = 3, y = 3\nb2o$2",
            "line 2: the pattern ends with a count",
        ),
        (
            "x = 3, y = 3\nb2o$\n2o\n",
            "line 3: the file is cut short: it ends in row 2 of 3",
        ),
        ("x = 3, y = 3\n\nb2o$2q!", "line 3: unexpected 'q'"),
        (
            "x = 3, y = 3\nb2o2o$bo!",
            "line 2: row 1 reaches cell 5, but the header says x = 3",
        ),
        (
            "x = 3, y = 3\no3$o!",
            "line 2: there are cells in row 4, but the header says y = 3",
        ),
        (
            "x = -3, y = 3\no!",
            "line 1: the header's x is not a number",
        ),
        ("x = 3, z = 3\no!", "line 1: the header has \"z\""),
        ("x = 3, 3\no!", "line 1: expected a header"),
        ("x = 1\nx = 1\no!", "line 2: there is a second header"),
        ("0o!", "line 1: a count is zero"),
        ("1 2o!", "line 1: one count follows another"),
        (
            "!Name: Glider\n.O.\n..O\nOOO",
            "line 1: this is not run-length encoding",
        ),
        ("OOO\n..O\n.O.", "line 2: this is not run-length encoding"),
        (
            "x = 1, y = 1, rule = WireWorld\nA!",
            "line 1: the rule \"WireWorld\" is not supported",
        ),
        (
            "x = 1, y = 1, rule = B3/S23:T9,9\no!",
            "line 1: the rule \"B3/S23:T9,9\" is not supported",
        ),
        (
            "x = 1, y = 1, rule = B39/S23\no!",
            "line 1: the rule \"B39/S23\" is not supported",
        ),
        (
            "x = 1, y = 1, rule = B03/S23\no!",
            "line 1: the rule \"B03/S23\" is not supported: with B0",
        ),
        (
            "x = 99999999999999999999, y = 1\no!",
            "line 1: x = 99999999999999999999 is too large",
        ),
        ("99999999999999999999o!", "line 1: a count is too large"),
        ("65536bo!", "line 1: the pattern is too large"),
        (
            &format!("{}o!", "65536$".repeat(65_537)),
            "line 1: the pattern is too large",
        ),
        (
            &"65536o$\n".repeat(65_536),
            "line 1025: the pattern has more than 67108864 live cells",
        ),
    ];
    for (file, expected) in refusals {
        let message = format!(
            "{:#}",
            rle::parse(file.as_bytes(), PLANE).expect_err(expected)
        );
        assert!(
            message.starts_with(expected),
            "{message:?} is not {expected:?}"
        );
    }
}

#[test]
fn pictures_show_every_cell_at_any_distance() -> anyhow::Result<()> {
    let lit = |cells: &[IVec2]| -> anyhow::Result<usize> {
        Ok(image::load_from_memory(&draw::png(cells, 64)?)?
            .to_luma8()
            .iter()
            .filter(|level| **level > 128)
            .count())
    };
    let (near, far) = (
        read(R_PENTOMINO).cells,
        [[0, 0], [65_535, 0], [65_535, 65_535]].map(IVec2::from_array),
    );
    assert_eq!([lit(&[])?, lit(&near)?, lit(&far)?], [0, 5 * 15 * 15, 3]);

    let mut film = draw::Film::new(&near, 64)?;
    [&far[..], &[]]
        .into_iter()
        .try_for_each(|cells| film.add(cells))?;
    let file = film.finish()?;
    let frames = gif::Decoder::new(&file[..])?
        .into_iter()
        .map(|frame| Ok(frame?.buffer.iter().filter(|pixel| **pixel == 1).count()));
    assert_eq!(
        frames.collect::<anyhow::Result<Vec<_>>>()?,
        [5 * 9 * 9, 3, 0]
    );
    Ok(())
}
