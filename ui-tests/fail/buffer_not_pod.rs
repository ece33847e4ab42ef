use vitric::{Buffer, Device, Error, device, kernel};

#[device]
pub struct Ball {
    mass: f32,
}

#[kernel]
fn first(balls: &[Ball]) -> f32 {
    balls[0].mass
}

pub fn run(gpu: &Device, x: &Buffer<Ball>) -> Result<(), Error> {
    first(gpu, x)?;
    Ok(())
}

fn main() {}
