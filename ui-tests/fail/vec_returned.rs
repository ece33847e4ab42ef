use vitric::{Device, Error, kernel};

#[kernel]
fn copied(x: &[f32]) -> Vec<f32> {
    x.to_vec()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    copied(&gpu, &x)?;
    Ok(())
}
