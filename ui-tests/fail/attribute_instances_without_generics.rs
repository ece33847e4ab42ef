use vitric::{Device, Error, kernel};

#[kernel(instances(f32))]
fn first(x: &[f32]) -> f32 {
    x[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
