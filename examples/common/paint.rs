//! Draws particles as lit blobs that merge into surfaces, in colours of a fixed palette.

use vitric::glam::{Vec2, Vec3};

const BACKGROUND: u32 = 0x0d1424;
/// Palette entries for each paint's shades, and for each shade's fade into the background at an outline.
const SHADES: usize = 16;
const FADES: usize = 3;
/// The density at a surface. A lone particle's peaks at one.
const SURFACE: f32 = 0.4;

/// How a material looks.
pub struct Paint {
    /// Its darkest, middle and lightest colour, as `0xRRGGBB`.
    pub shades: [u32; 3],
    /// How far a particle's blob reaches, as a share of the picture's side.
    pub radius: f32,
}

pub const WATER: Paint = Paint {
    shades: [0x1157c4, 0x27b4f0, 0xe0fbff],
    radius: 0.009,
};

/// A particle to draw, in the unit square with y upwards.
pub struct Dot {
    pub at: Vec2,
    /// An index into the paints.
    pub paint: usize,
    /// From 0, the darkest, to 1.
    pub shade: f32,
}

impl Dot {
    /// A dot of the first paint that foams when it is fast.
    pub fn water(at: Vec2, velocity: Vec2) -> Self {
        Self {
            at,
            paint: 0,
            shade: (0.05 + 0.09 * velocity.length()).min(1.0),
        }
    }
}

/// The RGB triples that `draw` indexes: the background, then every paint's shades at every fade.
pub fn palette(paints: &[Paint]) -> Vec<u8> {
    let rgb = |hex: u32| Vec3::from_slice(&hex.to_be_bytes().map(f32::from)[1..]);
    let mut colours = vec![rgb(BACKGROUND)];
    for paint in paints {
        let [dark, middle, light] = paint.shades.map(rgb);
        for shade in 0..SHADES {
            let level = 2.0 * shade as f32 / (SHADES - 1) as f32;
            let colour = if level < 1.0 {
                dark.lerp(middle, level)
            } else {
                middle.lerp(light, level - 1.0)
            };
            colours.extend(
                (1..=FADES).map(|fade| rgb(BACKGROUND).lerp(colour, fade as f32 / FADES as f32)),
            );
        }
    }
    colours
        .iter()
        .flat_map(|colour| colour.to_array().map(|channel| channel.round() as u8))
        .collect()
}

/// The palette indices of a square picture, top row first.
pub fn draw(dots: &[Dot], paints: &[Paint], size: usize) -> Vec<u8> {
    let mut picture = vec![0; size * size];
    let mut densest = vec![0.0; size * size];
    for (index, paint) in paints.iter().enumerate() {
        let radius = (paint.radius * size as f32).max(1.5);
        let field = splat(dots.iter().filter(|dot| dot.paint == index), radius, size);
        for (pixel, sample) in field.iter().enumerate() {
            if sample.density > densest[pixel]
                && let Some(colour) = sample.colour(radius)
            {
                densest[pixel] = sample.density;
                picture[pixel] = (1 + index * SHADES * FADES + colour) as u8;
            }
        }
    }
    picture
}

/// The sum of the blobs that cover a pixel.
#[derive(Clone, Copy, Default)]
struct Sample {
    density: f32,
    /// The density's gradient, per pixel.
    slope: Vec2,
    weighted_shade: f32,
}

impl Sample {
    /// An index among one paint's colours, unless the pixel lies outside the surface.
    fn colour(&self, radius: f32) -> Option<usize> {
        let pixels_inside = (self.density - SURFACE) / self.slope.length().max(1e-6);
        let fade = ((pixels_inside + 0.5).clamp(0.0, 1.0) * FADES as f32).round() as usize;
        let fade = fade.checked_sub(1)?;

        // Light from the upper left catches the rim, where the density is low and steep.
        let facing =
            self.slope.dot(Vec2::new(0.45, 0.9)) * radius / (1.0 + 0.5 * self.density.powi(3));
        let shade = self.weighted_shade / self.density + 0.2 * facing.max(-0.4);
        Some((shade.clamp(0.0, 1.0) * (SHADES - 1) as f32).round() as usize * FADES + fade)
    }
}

fn splat<'a>(dots: impl Iterator<Item = &'a Dot>, radius: f32, size: usize) -> Vec<Sample> {
    let mut field = vec![Sample::default(); size * size];
    let reach =
        |centre: f32| (centre - radius) as usize..((centre + radius + 1.0) as usize).min(size);
    for dot in dots {
        let centre = Vec2::new(dot.at.x, 1.0 - dot.at.y) * size as f32;
        for y in reach(centre.y) {
            for x in reach(centre.x) {
                let offset = (Vec2::new(x as f32, y as f32) + 0.5 - centre) / radius;
                let falloff = (1.0 - offset.length_squared()).max(0.0);
                let sample = &mut field[y * size + x];
                sample.density += falloff.powi(3);
                sample.slope -= 6.0 * falloff.powi(2) * offset / radius;
                sample.weighted_shade += falloff.powi(3) * dot.shade;
            }
        }
    }
    field
}
