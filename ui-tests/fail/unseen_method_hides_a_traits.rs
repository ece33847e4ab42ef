use vitric::{Device, Error, device, kernel};

#[device]
mod shapes {
    pub trait Shape {
        fn area(&self) -> f32 {
            0.0
        }
    }

    pub struct Disc(pub f32);

    impl Shape for Disc {}
}

#[allow(unused_imports)]
use shapes::{Disc, Shape};

impl Disc {
    fn area(&self) -> f32 {
        3.0 * self.0 * self.0
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = Disc(*value).area();
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
