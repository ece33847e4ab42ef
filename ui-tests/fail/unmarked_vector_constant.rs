use vitric::glam::Vec2;
use vitric::{Device, Error, kernel};

const GRAVITY: Vec2 = Vec2::new(0.0, -9.81);

#[kernel]
fn fall(speed: Vec2) -> Vec2 {
    speed + GRAVITY
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    fall(&gpu, Vec2::ZERO)?;
    Ok(())
}
