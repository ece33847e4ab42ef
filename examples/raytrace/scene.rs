//! Three large balls in a spiral of marbles and lamps, on a polished floor at dusk.

use std::f32::consts::PI;

use vitric::device;
use vitric::glam::{Vec2, Vec3};

use super::optics::{Camera, Material, Sphere};

#[device]
pub const MATERIALS: [Material; 10] = [
    Material::Lacquer {
        colour: Vec3::new(0.05, 0.055, 0.075),
    },
    Material::Glass { index: 1.5 },
    Material::Metal {
        colour: Vec3::new(1.0, 0.68, 0.24),
        roughness: 0.1,
    },
    Material::Lacquer {
        colour: Vec3::new(0.75, 0.03, 0.05),
    },
    Material::Lamp {
        light: Vec3::new(5.0, 1.9, 0.5),
    },
    Material::Lacquer {
        colour: Vec3::new(0.02, 0.45, 0.5),
    },
    Material::Lacquer {
        colour: Vec3::new(0.85, 0.8, 0.7),
    },
    Material::Lacquer {
        colour: Vec3::new(0.04, 0.12, 0.55),
    },
    Material::Lacquer {
        colour: Vec3::new(0.9, 0.35, 0.03),
    },
    Material::Metal {
        colour: Vec3::new(0.85, 0.87, 0.9),
        roughness: 0.15,
    },
];

#[device]
pub const FLOOR: u32 = 0;
const GLASS: u32 = 1;
pub const GOLD: u32 = 2;
const RED: u32 = 3;
pub const LAMP: u32 = 4;
const TEAL: u32 = 5;
const IVORY: u32 = 6;
const BLUE: u32 = 7;
const AMBER: u32 = 8;
const STEEL: u32 = 9;

const MARBLES: usize = 48;
/// The order of the marbles' materials.
const THREAD: [u32; 12] = [
    LAMP, TEAL, IVORY, GLASS, BLUE, GOLD, LAMP, TEAL, RED, STEEL, BLUE, AMBER,
];

pub const CAMERA: Camera = Camera {
    eye: Vec3::new(0.0, 2.4, 11.0),
    target: Vec3::new(0.0, 0.5, 0.8),
    half_height: 2.55,
    lens_radius: 0.07,
};

/// The light from a direction that meets nothing.
#[device]
pub fn sky(direction: Vec3) -> Vec3 {
    let height = direction.y.max(0.0);
    let dusk =
        Vec3::new(0.015, 0.035, 0.13).lerp(Vec3::new(0.36, 0.13, 0.2), (-11.0 * height).exp());
    let sunset = (5.0 * (direction.dot(Vec3::new(-0.5, 0.0, -0.866)) - 1.0) - 18.0 * height).exp();
    // A wide, soft light over the camera's shoulder, as a photographer would set up.
    let key = direction.dot(Vec3::new(-0.36, 0.8, 0.48)).max(0.0).powi(4);
    dusk + sunset * Vec3::new(2.6, 0.85, 0.1) + key * Vec3::new(2.2, 1.9, 1.55)
}

pub fn spheres() -> Vec<Sphere> {
    let on_floor = |at: Vec2, radius, material| Sphere {
        centre: Vec3::new(at.x, radius, at.y),
        radius,
        material,
    };
    let balls = [
        on_floor(Vec2::new(0.0, 0.8), 1.0, GLASS),
        on_floor(Vec2::new(2.1, -0.6), 1.1, GOLD),
        on_floor(Vec2::new(-2.1, -0.6), 1.1, RED),
    ];
    let marbles = (0..MARBLES).map(|n| {
        let along = n as f32 / MARBLES as f32;
        let at = Vec2::from_angle(PI * (2.8 - 2.85 * along)) * (2.9 + 1.5 * along);
        on_floor(at, 0.11 + 0.15 * along, THREAD[n % THREAD.len()])
    });
    balls.into_iter().chain(marbles).collect()
}
