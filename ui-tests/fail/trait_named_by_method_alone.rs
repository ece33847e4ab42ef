use vitric::{Device, Error, device, kernel};

#[device]
mod halves {
    pub trait Halve {
        fn halve(self) -> Self;
    }

    impl Halve for f32 {
        fn halve(self) -> f32 {
            self / 2.0
        }
    }
}

use halves::Halve;

#[kernel]
fn half(x: &[f32]) -> f32 {
    x[0].halve()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    half(&gpu, &x)?;
    Ok(())
}
