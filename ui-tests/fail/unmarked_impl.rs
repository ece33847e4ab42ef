use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Ball {
    mass: f32,
}

impl Ball {
    fn weight(self) -> f32 {
        9.81 * self.mass
    }
}

#[kernel]
fn weigh(ball: Ball) -> f32 {
    ball.weight()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    weigh(&gpu, Ball { mass: 1.0 })?;
    Ok(())
}
