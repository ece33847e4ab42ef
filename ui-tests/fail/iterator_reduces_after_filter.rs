use vitric::{Device, Error, kernel};

#[kernel]
fn total(x: &[u32]) -> Option<u32> {
    x.iter().copied().filter(|&x| x > 1).reduce(|a, b| a + b)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    total(&gpu, &x)?;
    Ok(())
}
