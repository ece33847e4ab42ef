use vitric::{Device, Error, kernel};

#[derive(Clone, Copy)]
struct Ball {
    mass: f32,
}

#[kernel]
fn weigh(ball: Ball) -> f32 {
    9.81 * ball.mass
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    weigh(&gpu, Ball { mass: 1.0 })?;
    Ok(())
}
