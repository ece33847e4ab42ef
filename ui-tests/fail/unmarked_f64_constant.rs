use vitric::{Device, Error, kernel};

const GRAVITY: f64 = 9.81;

#[kernel]
fn fall(speed: f32) -> f32 {
    speed + (GRAVITY * GRAVITY) as f32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    fall(&gpu, 1.0)?;
    Ok(())
}
