use vitric::{Device, Error, kernel};

#[kernel]
fn padded(x: &[f32]) -> f32 {
    let mut all = x.to_vec();
    all.push(0.0);
    all[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    padded(&gpu, &x)?;
    Ok(())
}
