use vitric::{Device, Error, kernel};

const GRAVITY: vitric::glam::Vec2 = vitric::glam::Vec2::new(0.0, -9.81);

#[kernel]
fn fall(speed: f32) -> f32 {
    speed + GRAVITY.y
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    fall(&gpu, 1.0)?;
    Ok(())
}
