use vitric::{Device, Error, device, kernel};

#[device]
mod halves {
    pub const OFFSET: f32 = 1.0;

    pub trait Halve {
        fn halve(self) -> f32;
    }

    impl Halve for f32 {
        fn halve(self) -> f32 {
            self / 2.0
        }
    }
}

use halves::Halve;

#[device]
fn half<T: Into<f32>>(x: T) -> f32 {
    let x: f32 = x.into();
    x.halve()
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = half(3u8) + halves::OFFSET;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
