use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Ball {
    mass: f64,
}

#[kernel]
fn weigh(ball: Ball) -> f32 {
    ball.mass as f32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    weigh(&gpu, Ball { mass: 1.0 })?;
    Ok(())
}
