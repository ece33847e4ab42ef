use vitric::{Device, Error, kernel};

#[kernel]
fn first(bytes: &[u8]) -> u32 {
    bytes[0] as u32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
