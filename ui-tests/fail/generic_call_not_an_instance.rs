use vitric::{Device, Error, kernel};

#[kernel(instances(f32, u32))]
fn first<T: Copy>(x: &[T]) -> T {
    x[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros::<i32>(4)?;
    first(&gpu, &x)?;
    Ok(())
}
