use vitric::{Device, Error, kernel};

#[kernel]
fn first(indices: &[usize]) -> usize {
    indices[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
