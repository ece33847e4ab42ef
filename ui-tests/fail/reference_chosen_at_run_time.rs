use vitric::{Device, Error, kernel};

#[kernel]
fn first(left: bool, a: &[f32], b: &[f32]) -> f32 {
    let x = if left { a } else { b };
    x[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let y = gpu.zeros(4)?;
    first(&gpu, true, &x, &y)?;
    Ok(())
}
