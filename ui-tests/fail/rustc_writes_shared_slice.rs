use vitric::{Device, Error, kernel};

#[kernel]
fn clear(x: &[f32]) {
    x[0] = 0.0;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    clear(&gpu, &x)?;
    Ok(())
}
