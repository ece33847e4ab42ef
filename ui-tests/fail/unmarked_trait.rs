use vitric::{Device, Error, kernel};

trait Halve {
    fn halve(self) -> Self;
}

impl Halve for f32 {
    fn halve(self) -> f32 {
        self / 2.0
    }
}

#[kernel(instances(f32))]
fn half<T: Halve + Copy>(x: &[T]) -> T {
    x[0].halve()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    half::<f32>(&gpu, &x)?;
    Ok(())
}
