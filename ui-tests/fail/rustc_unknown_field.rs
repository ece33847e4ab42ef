use vitric::glam::Vec2;
use vitric::{Device, Error, kernel};

#[kernel]
fn depth(at: Vec2) -> f32 {
    at.z
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    depth(&gpu, Vec2::ZERO)?;
    Ok(())
}
