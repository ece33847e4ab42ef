use vitric::{Device, Error, kernel};

#[kernel(instances(f32, u32))]
fn sum<T: Copy>(x: &[T]) -> T {
    x[0] + x[1]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    sum::<f32>(&gpu, &x)?;
    Ok(())
}
