//! A path tracer: each pixel follows a ray from bounce to bounce until it meets a lamp or the sky.

use vitric::glam::{UVec2, Vec2, Vec3};
use vitric::random::Rng;
use vitric::{device, kernel};

use super::optics::{Camera, Hit, Ray, Sphere};
use super::scene::{FLOOR, MATERIALS, sky};

/// Paths that are longer count as dark.
#[device]
const BOUNCES: u32 = 10;

/// Adds one sample to each pixel, top row first.
#[kernel]
pub fn expose(camera: Camera, size: UVec2, sample: u32, spheres: &[Sphere], film: &mut [Vec3]) {
    for (i, light) in film.iter_mut().enumerate() {
        let mut rng = Rng::new(sample as u64, i as u64);
        let pixel = UVec2::new(i as u32 % size.x, i as u32 / size.x).as_vec2()
            + Vec2::new(rng.f32(), rng.f32());
        let ray = camera.ray((2.0 * pixel - size.as_vec2()) / size.y as f32, &mut rng);
        *light += trace(ray, spheres, &mut rng);
    }
}

/// The light that comes back along `ray`.
#[device]
fn trace(mut ray: Ray, spheres: &[Sphere], rng: &mut Rng) -> Vec3 {
    let mut filter = Vec3::ONE;
    for _ in 0..BOUNCES {
        let Some(hit) = nearest_hit(ray, spheres) else {
            return filter * sky(ray.direction);
        };
        let material = MATERIALS[hit.material as usize];
        let Some((direction, tint)) = material.scatter(ray.direction, hit.normal, rng) else {
            return filter * material.glow();
        };
        ray = Ray {
            origin: ray.at(hit.distance),
            direction,
        };
        filter *= tint;
    }
    Vec3::ZERO
}

#[device]
fn nearest_hit(ray: Ray, spheres: &[Sphere]) -> Option<Hit> {
    let mut nearest = None;
    for (i, sphere) in spheres.iter().enumerate() {
        if let Some(distance) = sphere.distance_along(ray)
            && nearest.is_none_or(|(_, least)| distance < least)
        {
            nearest = Some((i, distance));
        }
    }
    // All spheres stand on the floor, so it hides none of them.
    match nearest {
        Some((i, distance)) => Some(spheres[i].hit_at(ray, distance)),
        None => ray.distance_to_floor().map(|distance| Hit {
            distance,
            normal: Vec3::Y,
            material: FLOOR,
        }),
    }
}
