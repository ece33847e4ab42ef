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

    pub fn quarter<T: Halve>(x: T) -> T {
        x.halve().halve()
    }
}

#[kernel]
fn quarter(x: &[u32]) -> u32 {
    halves::quarter(x[0])
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    quarter(&gpu, &x)?;
    Ok(())
}
