use vitric::{Device, Error, kernel};

struct Vec2 {
    x: f32,
}

impl Vec2 {
    fn splat(x: f32) -> Vec2 {
        Vec2 { x: -x }
    }
}

#[kernel]
fn across(x: f32) -> f32 {
    Vec2::splat(x).x
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    across(&gpu, 1.0)?;
    Ok(())
}
