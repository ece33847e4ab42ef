use vitric::glam::Vec3A;
use vitric::{Device, Error, kernel};

#[kernel]
fn across(at: Vec3A) -> f32 {
    at.x
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    across(&gpu, Vec3A::ZERO)?;
    Ok(())
}
