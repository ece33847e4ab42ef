use vitric::{Device, Error, kernel};

#[kernel(instances(f32))]
fn root<T: Copy>(x: &[T]) -> T {
    x[0].sqrt()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    root::<f32>(&gpu, &x)?;
    Ok(())
}
