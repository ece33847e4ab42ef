use vitric::{Device, Error, device, kernel};

#[device]
mod halves {
    pub trait Halve {
        fn halve(self) -> Self;
    }

    impl Halve for f32 {
        fn halve(self) -> f32 {
            self as u32 / 2
        }
    }
}

use halves::Halve;

#[kernel]
fn half(x: &[f32]) -> f32 {
    Halve::halve(x[0])
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    half(&gpu, &x)?;
    Ok(())
}
