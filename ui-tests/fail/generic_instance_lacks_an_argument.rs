use vitric::{Device, Error, kernel};

#[kernel(instances(f32, u32))]
fn first<T: Copy, const N: usize>(x: &[[T; N]]) -> T {
    x[0][0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first::<f32, 2>(&gpu, &x)?;
    Ok(())
}
