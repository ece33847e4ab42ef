use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Ball {
    mass: f32,
    alive: bool,
}

#[kernel]
fn first(balls: &[Ball]) -> f32 {
    balls[0].mass
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
