use vitric::{Device, Error, kernel};

#[kernel]
fn count(x: &vitric::Buffer<f32>) -> usize {
    x.len()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    count(&gpu, &x)?;
    Ok(())
}
