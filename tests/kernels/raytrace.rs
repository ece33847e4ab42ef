//! The path tracer of the examples, on every back end.

#[path = "../../examples/raytrace/optics.rs"]
mod optics;
#[path = "../../examples/raytrace/scene.rs"]
mod scene;
#[path = "../../examples/raytrace/tracer.rs"]
mod tracer;

use vitric::glam::{UVec2, Vec3};

use crate::harness::each_backend;
use optics::{Camera, Sphere};
use scene::{CAMERA, GOLD, LAMP, MATERIALS};
use tracer::expose;

#[test]
fn the_picture_agrees_with_cpu() {
    let (size, spheres) = (UVec2::new(48, 27), scene::spheres());
    let mut right = vec![Vec3::ZERO; size.element_product() as usize];
    (0..2).for_each(|sample| expose::cpu(CAMERA, size, sample, &spheres, &mut right));
    assert!(right.iter().all(|light| light.is_finite()) && right.iter().any(|light| light.x > 1.0));
    each_backend(|gpu| {
        let (spheres, mut film) = (gpu.upload(&spheres)?, gpu.zeros(right.len())?);
        (0..2).try_for_each(|sample| expose(gpu, CAMERA, size, sample, &spheres, &mut film))?;
        // The random numbers are the same, but each bounce off a marble magnifies rounding, so a few paths part.
        let film = film.to_vec()?;
        let parted = film
            .iter()
            .zip(&right)
            .filter(|(found, right)| !found.abs_diff_eq(**right, 1e-3))
            .count();
        assert!(
            parted <= right.len() / 100,
            "{parted} of {} pixels differ",
            right.len()
        );
        Ok(())
    });
}

#[test]
fn a_lamp_shows_its_light_and_metal_tints_it() {
    let camera = Camera {
        eye: Vec3::new(0.0, 9.0, 3.0),
        target: Vec3::Y * 9.0,
        half_height: 0.01,
        lens_radius: 0.0,
    };
    let lamp_all_around = Sphere {
        centre: camera.target,
        radius: 8.0,
        material: LAMP,
    };
    let ball = Sphere {
        centre: camera.target,
        radius: 1.0,
        material: GOLD,
    };
    let (light, gold) = (MATERIALS[LAMP as usize].glow(), Vec3::new(1.0, 0.68, 0.24));
    each_backend(|gpu| {
        for (spheres, right) in [
            (&[lamp_all_around][..], light),
            (&[lamp_all_around, ball], light * gold),
        ] {
            let mut film = gpu.zeros(16)?;
            expose(
                gpu,
                camera,
                UVec2::splat(4),
                0,
                &gpu.upload(spheres)?,
                &mut film,
            )?;
            assert_eq!(film.to_vec()?, [right; 16]);
        }
        Ok(())
    });
}

#[test]
fn no_two_spheres_overlap() {
    let spheres = scene::spheres();
    for (i, a) in spheres.iter().enumerate() {
        assert!(
            spheres[..i]
                .iter()
                .all(|b| a.centre.distance(b.centre) > a.radius + b.radius),
            "sphere {i}"
        );
    }
}
