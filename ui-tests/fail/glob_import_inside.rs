use vitric::{Device, Error, kernel};

#[kernel]
fn turn(x: f32) -> f32 {
    use std::f32::consts::*;
    x * TAU
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    turn(&gpu, 1.0)?;
    Ok(())
}
