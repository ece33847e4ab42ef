use vitric::{Device, Error, device, kernel};

#[device]
fn first<T: Copy>(x: &[T]) -> u32 {
    x[0]
}

#[kernel]
fn head(x: &[f32]) -> u32 {
    first(x)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    head(&gpu, &x)?;
    Ok(())
}
