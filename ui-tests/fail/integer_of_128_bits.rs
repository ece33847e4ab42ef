use vitric::{Device, Error, kernel};

#[kernel]
fn high(x: &[u64]) -> u64 {
    ((x[0] as u128 * x[1] as u128) >> 64) as u64
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    high(&gpu, &x)?;
    Ok(())
}
