//! The examples' own kernels, on every back end.

#[path = "../../examples/edges/filters.rs"]
mod filters;
#[path = "../../examples/mpm99/materials.rs"]
mod materials;
#[path = "../../examples/common/mpm.rs"]
mod mpm;
#[path = "../../examples/mpm_paged/paged.rs"]
mod paged;
#[path = "../../examples/edges/picture.rs"]
mod picture;
#[path = "../../examples/mpm99/live/scene.rs"]
mod scene;
#[path = "../../examples/mpm88/water.rs"]
mod water;

use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, GrayAlphaImage, ImageEncoder, ImageFormat};
use vitric::Backend;
use vitric::glam::{IVec2, Mat2, Vec2};
use vitric::linalg::svd2;

use crate::harness::{Random, each_backend, each_backend_but_fragment, each_of, skips_long_tests};
use filters::{BINS, blur, equalise, find_edges, gaussian, sobel};
use materials::{JELLY, SNOW, WATER, substep, three_blocks};
use mpm::{EMPTY_NODE, Particle, SIDE};
use paged::PagedWater;
use picture::Picture;
use water::{Water, falling_block};

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "at {i}: {found} is not within {tolerance} of {expected}"
        );
    }
}

#[track_caller]
fn assert_same_motion(found: &[Particle], expected: &[Particle]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_close(found.at.as_ref(), expected.at.as_ref(), 1e-6);
        assert_close(found.velocity.as_ref(), expected.velocity.as_ref(), 1e-3);
    }
}

fn random_matrix(random: &mut Random, largest: f32) -> Mat2 {
    Mat2::from_cols_array(&std::array::from_fn(|_| random.between(-largest, largest)))
}

/// The scene and its moments after 500 substeps are those of Taichi's test suite.
fn reference_scene() -> Vec<Particle> {
    let at = |k: usize| {
        Vec2::new(
            0.2 + 0.4 * (k % 64) as f32 / 64.0,
            0.05 + 0.4 * k as f32 / 4096.0,
        )
    };
    (0..4096)
        .map(|k| Particle::new(at(k), Vec2::new(0.0, -3.0)))
        .collect()
}

#[track_caller]
fn assert_reference_moments(particles: &[Particle]) {
    let coordinates: Vec<_> = particles
        .iter()
        .flat_map(|p| [p.at.x, 2.0 * p.at.y])
        .collect();
    for (power, expected) in (1..).zip([0.31722742, 0.15826741, 0.10224003, 0.07810827]) {
        let mean = coordinates
            .iter()
            .map(|&c| f64::from(c).powi(power))
            .sum::<f64>()
            / coordinates.len() as f64;
        assert!(
            (mean / expected - 1.0).abs() < 1e-3,
            "power {power}: {mean}, not {expected}"
        );
    }
}

/// A long run, so on one back end of each kind.
#[test]
fn mpm88_reaches_the_reference_moments() {
    if skips_long_tests() {
        return;
    }
    each_of(&[Backend::Gl43, Backend::Es30], |gpu| {
        let mut water = Water::new(gpu, &reference_scene())?;
        water.advance(gpu, 500)?;
        assert_reference_moments(&water.particles.to_vec()?);
        Ok(())
    });
}

/// A long run, so on one back end. The next test covers the others.
#[test]
fn mpm_paged_reaches_the_reference_moments() {
    if skips_long_tests() {
        return;
    }
    each_of(&[Backend::Es31], |gpu| {
        let mut water = PagedWater::new(gpu, SIDE, 64, &reference_scene())?;
        water.advance(gpu, 500)?;
        assert_reference_moments(&water.particles.to_vec()?);
        Ok(())
    });
}

#[test]
fn mpm_paged_agrees_with_the_dense_grid_as_its_pool_grows() {
    // Two drops, each on its way into a corner.
    let drop = falling_block(100);
    let thrown = |to: Vec2| {
        drop.iter()
            .map(move |particle| Particle::new(0.5 + to * (0.435 + 0.07 * particle.at), 3.0 * to))
    };
    let start = Vec::from_iter(thrown(Vec2::ONE).chain(thrown(Vec2::NEG_ONE)));
    each_backend_but_fragment(|gpu| {
        let (mut dense, mut paged) = (
            Water::new(gpu, &start)?,
            PagedWater::new(gpu, SIDE, 1, &start)?,
        );
        for substeps in [10, 30] {
            dense.advance(gpu, substeps)?;
            paged.advance(gpu, substeps)?;
        }
        let expected = dense.particles.to_vec()?;
        assert!(
            expected
                .chunks(100)
                .all(|drop| drop.iter().any(|particle| particle.velocity.length() < 2.0)),
            "no wall was met"
        );
        assert_same_motion(&paged.particles.to_vec()?, &expected);
        assert_eq!(paged.grid.usage()?.blocks, 2);

        // The lower corner is the same in a larger box.
        let mut large = PagedWater::new(gpu, 4096, 1, &start[100..])?;
        large.advance(gpu, 40)?;
        assert_same_motion(&large.particles.to_vec()?, &expected[100..]);
        Ok(())
    });
}

#[test]
fn mpm_paged_falls_freely_far_from_the_origin_in_little_memory() {
    let start = Vec::from_iter(
        falling_block(200)
            .iter()
            .map(|particle| Particle::new(particle.at + 30.0, particle.velocity)),
    );
    each_backend_but_fragment(|gpu| {
        let mut water = PagedWater::new(gpu, 4096, 32, &start)?;
        water.advance(gpu, 10)?;
        for particle in water.particles.to_vec()? {
            assert_close(
                &particle.velocity.to_array(),
                &[0.0, -1.0 - 10.0 * 2e-4 * 9.8],
                1e-4,
            );
        }
        assert!(water.grid.usage()?.bytes < 1 << 20);
        Ok(())
    });
}

#[test]
fn mpm88_falls_freely_above_the_floor() {
    each_backend(|gpu| {
        let mut water = Water::new(gpu, &falling_block(500))?;
        water.advance(gpu, 10)?;
        for particle in water.particles.to_vec()? {
            assert_close(
                &particle.velocity.to_array(),
                &[0.0, -1.0 - 10.0 * 2e-4 * 9.8],
                1e-4,
            );
        }
        Ok(())
    });
}

#[test]
fn mpm99_agrees_with_cpu_and_keeps_its_laws() {
    const SUBSTEPS: usize = 5;
    // Blocks at rest would feel no stress for hundreds of substeps, so these start deformed.
    let (start, mut start_matter) = three_blocks(1000);
    let mut random = Random(2);
    start_matter
        .iter_mut()
        .for_each(|matter| matter.elastic += random_matrix(&mut random, 0.04));

    let (mut expected, mut expected_matter) = (start.clone(), start_matter.clone());
    for _ in 0..SUBSTEPS {
        substep::cpu(
            &mut expected,
            &mut expected_matter,
            &mut vec![EMPTY_NODE; SIDE * SIDE],
        );
    }
    each_backend(|gpu| {
        let (mut particles, mut matter) = (gpu.upload(&start)?, gpu.upload(&start_matter)?);
        let mut grid = gpu.zeros(SIDE * SIDE)?;
        for _ in 0..SUBSTEPS {
            substep(gpu, &mut particles, &mut matter, &mut grid)?;
        }
        let (particles, matter) = (particles.to_vec()?, matter.to_vec()?);
        assert_same_motion(&particles, &expected);
        for (found, expected) in matter.iter().zip(&expected_matter) {
            assert_eq!(found.material, expected.material);
            assert_close(found.elastic.as_ref(), expected.elastic.as_ref(), 1e-4);
            assert_close(&[found.plastic_volume], &[expected.plastic_volume], 1e-4);
            let stretch = svd2(found.elastic).values;
            match found.material {
                WATER => assert_eq!(found.elastic, Mat2::IDENTITY * found.elastic.x_axis.x),
                JELLY => assert_eq!(found.plastic_volume, 1.0),
                SNOW => assert!(
                    stretch.x < 1.0045 + 1e-5 && stretch.y > 0.975 - 1e-5,
                    "{stretch}"
                ),
                other => panic!("unknown material {other}"),
            }
        }
        // The stresses push particles about, but only gravity changes the total momentum.
        assert!(
            particles
                .iter()
                .any(|particle| particle.velocity.x.abs() > 0.1)
        );
        let mean = particles
            .iter()
            .map(|particle| particle.velocity)
            .sum::<Vec2>()
            / particles.len() as f32;
        assert_close(mean.as_ref(), &[0.0, SUBSTEPS as f32 * -50.0 * 1e-4], 1e-5);
        Ok(())
    });
}

#[test]
fn each_filter_gives_known_values() {
    let size = IVec2::new(3, 2);
    each_backend(|gpu| {
        let mut out = gpu.zeros(6)?;
        let weights = gpu.upload(&[0.25, 0.5, 0.25])?;
        let source = gpu.upload(&[0.0, 1.0, 0.0, 1.0, 0.0, 0.0])?;
        blur(gpu, size, IVec2::X, &weights, &source, &mut out)?;
        assert_eq!(out.to_vec()?, [0.25, 0.5, 0.25, 0.75, 0.25, 0.0]);
        blur(gpu, size, IVec2::Y, &weights, &source, &mut out)?;
        assert_eq!(out.to_vec()?, [0.25, 0.75, 0.0, 0.75, 0.25, 0.0]);

        // A plane that rises by 0.3 across and 0.4 down. At a border, half of the rise is seen.
        sobel(
            gpu,
            size,
            &gpu.upload(&[0.0, 0.3, 0.6, 0.4, 0.7, 1.0])?,
            &mut out,
        )?;
        assert_close(
            &out.to_vec()?,
            &[0.25, 0.13f32.sqrt(), 0.25].repeat(2),
            1e-6,
        );

        // With four bins, whose upper ends are 1/16, 1/4, 9/16 and 1, these counts are 1, 2, 0 and 1.
        let mut values = gpu.upload(&[0.0, 1.0 / 64.0, 9.0 / 64.0, 9.0 / 64.0, 1.0])?;
        let mut bins = gpu.upload(&[7; 5])?;
        equalise(gpu, 2.0, &mut values, &mut bins)?;
        assert_eq!(bins.to_vec()?, [0, 1, 3, 3, 4]);
        assert_close(&values.to_vec()?, &[0.0, 1.0 / 64.0, 0.25, 0.25, 1.0], 1e-5);
        Ok(())
    });
}

#[test]
fn edges_agree_with_cpu() {
    let size = IVec2::new(97, 61);
    let mut random = Random(3);
    let pixels: Vec<_> = (0..size.element_product())
        .map(|_| random.between(0.0, 1.0))
        .collect();

    let (mut front, mut expected) = (pixels.clone(), pixels.clone());
    blur::cpu(size, IVec2::X, &gaussian(1.5), &pixels, &mut expected);
    blur::cpu(size, IVec2::Y, &gaussian(1.5), &expected, &mut front);
    sobel::cpu(size, &front, &mut expected);
    equalise::cpu(1.0, &mut expected, &mut [0; BINS]);

    let mut ranks = expected.clone();
    ranks.sort_by(f32::total_cmp);
    let even: Vec<_> = (1..=ranks.len())
        .map(|rank| rank as f32 / ranks.len() as f32)
        .collect();
    assert_close(&ranks, &even, 2e-3);

    each_backend(|gpu| {
        // Rounding can move a pixel to the next bin, which changes its neighbours' ranks by 1/5917.
        assert_close(&find_edges(gpu, size, &pixels, 1.5, 1.0)?, &expected, 1e-3);
        Ok(())
    });
}

#[test]
fn flat_pictures_have_no_edges_and_one_16_bit_step_has() {
    let step =
        [30_000.0, 30_000.0, 30_000.0, 30_001.0, 30_001.0, 30_001.0].map(|level| level / 65_535.0);
    each_backend(|gpu| {
        assert_eq!(find_edges(gpu, IVec2::ONE, &[0.7], 1.5, 4.0)?, [0.0]);
        assert_eq!(
            find_edges(gpu, IVec2::new(5, 4), &[0.7; 20], 1.5, 4.0)?,
            [0.0; 20]
        );
        assert_close(
            &find_edges(gpu, IVec2::new(6, 1), &step, 0.0, 1.0)?,
            &[0.0, 0.0, 1.0, 1.0, 0.0, 0.0],
            1e-2,
        );
        Ok(())
    });
}

#[test]
fn pictures_keep_16_bits_show_transparency_and_stand_upright() -> anyhow::Result<()> {
    let pixels: Vec<_> = (0..=u16::MAX)
        .map(|level| f32::from(level) / 65_535.0)
        .collect();
    let deep = Picture {
        size: IVec2::splat(256),
        pixels,
        sixteen_bit: true,
    };
    let decoded = Picture::decode(&deep.encode(ImageFormat::Png)?)?;
    assert!(decoded.sixteen_bit);
    assert_close(&decoded.pixels, &deep.pixels, 1e-7);

    let mut file = Cursor::new(Vec::new());
    GrayAlphaImage::from_vec(2, 1, vec![0, 255, 0, 0])
        .unwrap()
        .write_to(&mut file, ImageFormat::Png)?;
    assert_eq!(Picture::decode(file.get_ref())?.pixels, [0.0, 0.5]);

    // Exif with one tag: orientation 6, a quarter turn clockwise.
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = PngEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.to_vec())?;
    encoder.write_image(&[0, 255], 2, 1, ExtendedColorType::L8)?;
    let turned = Picture::decode(&file)?;
    assert_eq!(
        (turned.size, turned.pixels),
        (IVec2::new(1, 2), vec![0.0, 1.0])
    );
    Ok(())
}

#[test]
fn pictures_that_are_cut_short_are_refused() -> anyhow::Result<()> {
    let mut random = Random(4);
    let pixels = (0..64 * 64).map(|_| random.between(0.0, 1.0)).collect();
    let noise = Picture {
        size: IVec2::splat(64),
        pixels,
        sixteen_bit: false,
    };
    for format in [ImageFormat::Jpeg, ImageFormat::Png] {
        let file = noise.encode(format)?;
        assert_eq!(Picture::decode(&file)?.size, noise.size);
        for len in [0, 20, file.len() / 2, file.len() - 30] {
            assert!(
                Picture::decode(&file[..len]).is_err(),
                "{len} bytes of a {format:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_stroke_drags_the_particles_under_it_and_no_others() {
    each_backend(|gpu| {
        let mut scene = scene::Scene::new(gpu)?;
        let (start, spoon) = (
            scene.start.to_vec()?,
            materials::block_corner(WATER) + materials::BLOCK_SIDE / 2.0,
        );
        scene.advance(
            gpu,
            1,
            Some(scene::Stroke {
                from: spoon - Vec2::X,
                to: spoon,
                is_pressed: false,
            }),
        )?;
        let now = scene.particles.to_vec()?;
        let speeds = |reach: std::ops::Range<f32>| {
            let is_there =
                |i: &usize| reach.contains(&(start[*i].at.distance(spoon) / scene::SPOON_RADIUS));
            Vec::from_iter((0..now.len()).filter(is_there).map(|i| now[i].velocity.x))
        };
        // Four fifths of the top speed of 7, and a little less off the centre.
        let (near, far) = (speeds(0.0..0.2), speeds(1.5..100.0));
        assert!(
            near.len() > 20 && near.iter().all(|speed| (5.0..5.6).contains(speed)),
            "{near:?}"
        );
        assert!(far.len() > 6000 && far.iter().all(|speed| speed.abs() < 1e-3));
        Ok(())
    });
}
