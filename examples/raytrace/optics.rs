//! Rays, the camera that sends them, and the surfaces that they meet.

pub use self::items::*;

// Kernels see methods through the `#[device] mod` that holds them.
#[vitric::device]
mod items {
    use std::f32::consts::TAU;

    use vitric::glam::{Vec2, Vec3};
    use vitric::random::Rng;

    /// Keeps a ray from hitting the surface that it has just left.
    const NEAREST: f32 = 1e-3;

    #[derive(Clone, Copy)]
    pub struct Ray {
        pub origin: Vec3,
        /// Of unit length.
        pub direction: Vec3,
    }

    impl Ray {
        pub fn at(self, distance: f32) -> Vec3 {
            self.origin + self.direction * distance
        }

        pub fn distance_to_floor(self) -> Option<f32> {
            (self.direction.y < -1e-6).then(|| -self.origin.y / self.direction.y)
        }
    }

    #[derive(Clone, Copy)]
    pub struct Hit {
        pub distance: f32,
        /// Points out of the object.
        pub normal: Vec3,
        pub material: u32,
    }

    #[device(pod)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        /// An index into the scene's materials.
        pub material: u32,
    }

    impl Sphere {
        pub fn distance_along(self, ray: Ray) -> Option<f32> {
            let closest = (self.centre - ray.origin).dot(ray.direction);
            let half_chord_squared =
                self.radius * self.radius - ray.at(closest).distance_squared(self.centre);
            if half_chord_squared < 0.0 {
                return None;
            }
            let half_chord = half_chord_squared.sqrt();
            let distance = if closest - half_chord > NEAREST {
                closest - half_chord
            } else {
                closest + half_chord
            };
            (distance > NEAREST).then_some(distance)
        }

        pub fn hit_at(self, ray: Ray, distance: f32) -> Hit {
            Hit {
                distance,
                normal: (ray.at(distance) - self.centre).normalize(),
                material: self.material,
            }
        }
    }

    #[derive(Clone, Copy)]
    pub enum Material {
        /// Matt paint under a clear coat.
        Lacquer {
            colour: Vec3,
        },
        Metal {
            colour: Vec3,
            roughness: f32,
        },
        Glass {
            index: f32,
        },
        Lamp {
            light: Vec3,
        },
    }

    impl Material {
        /// Where a ray goes on and what share of each colour it keeps, unless it ends here.
        pub fn scatter(self, incoming: Vec3, normal: Vec3, rng: &mut Rng) -> Option<(Vec3, Vec3)> {
            let (mirrored, cosine) = (incoming.reflect(normal).normalize(), -incoming.dot(normal));
            let (chance, anywhere) = (rng.f32(), on_sphere(rng));
            match self {
                Self::Lacquer { .. } if chance < reflectance(cosine, 1.5) => {
                    Some((mirrored, Vec3::ONE))
                }
                Self::Lacquer { colour } => {
                    Some(((normal + anywhere).normalize_or(normal), colour))
                }
                Self::Metal { colour, roughness } => {
                    let direction = (mirrored + roughness * anywhere).normalize();
                    (direction.dot(normal) > 0.0).then_some((direction, colour))
                }
                Self::Glass { index } => {
                    let (facing, ratio) = if cosine > 0.0 {
                        (normal, 1.0 / index)
                    } else {
                        (-normal, index)
                    };
                    // What cannot get out is refracted to zero.
                    let refracted = incoming.refract(facing, ratio).normalize_or(mirrored);
                    Some((
                        if chance < reflectance(cosine.abs(), index) {
                            mirrored
                        } else {
                            refracted
                        },
                        Vec3::ONE,
                    ))
                }
                Self::Lamp { .. } => None,
            }
        }

        pub fn glow(self) -> Vec3 {
            if let Self::Lamp { light } = self {
                light
            } else {
                Vec3::ZERO
            }
        }
    }

    /// The share of light that a clear surface mirrors, by Schlick's approximation.
    fn reflectance(cosine: f32, index: f32) -> f32 {
        let head_on = ((index - 1.0) / (index + 1.0)).powi(2);
        head_on + (1.0 - head_on) * (1.0 - cosine).powi(5)
    }

    #[derive(Clone, Copy)]
    pub struct Camera {
        pub eye: Vec3,
        /// What is in focus, in the middle of the picture.
        pub target: Vec3,
        /// Half the height of what is seen around the target.
        pub half_height: f32,
        pub lens_radius: f32,
    }

    impl Camera {
        /// A ray through a point of the picture, whose `y` runs from -1 at the top to 1 at the bottom.
        pub fn ray(self, point: Vec2, rng: &mut Rng) -> Ray {
            let forward = (self.target - self.eye).normalize();
            let right = forward.cross(Vec3::Y).normalize();
            let across = |offset: Vec2| right * offset.x + forward.cross(right) * offset.y;
            let origin = self.eye + across(on_circle(rng) * rng.f32().sqrt() * self.lens_radius);
            Ray {
                origin,
                direction: (self.target + across(point * self.half_height) - origin).normalize(),
            }
        }
    }

    fn on_circle(rng: &mut Rng) -> Vec2 {
        Vec2::from_angle(TAU * rng.f32())
    }

    fn on_sphere(rng: &mut Rng) -> Vec3 {
        let z = 2.0 * rng.f32() - 1.0;
        (on_circle(rng) * (1.0 - z * z).sqrt()).extend(z)
    }
}
