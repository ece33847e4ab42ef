use vitric::{Device, Error, kernel};

#[kernel(instances(u32, f32))]
fn larger<T: Ord + Copy>(x: &[T]) -> T {
    x[0].max(x[1])
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    larger::<u32>(&gpu, &x)?;
    Ok(())
}
