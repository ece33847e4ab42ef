use vitric::{Device, Error, device, kernel};

#[device]
mod shapes {
    pub trait Shape {
        const SCALE: f32 = 1.0;
    }

    pub struct Disc(pub f32);

    impl Shape for Disc {}
}

#[allow(unused_imports)]
use shapes::{Disc, Shape};

impl Disc {
    const SCALE: f32 = 3.0;
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = *value * Disc::SCALE;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
