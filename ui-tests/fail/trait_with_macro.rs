use vitric::{Device, Error, device, kernel};

macro_rules! halve {
    () => {
        fn halve(self) -> f32;
    };
}

#[device]
trait Halve {
    halve!();
}

#[kernel]
fn first(x: &[f32]) -> f32 {
    x[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
