use vitric::{Device, Error, kernel};

const BYTES: u64 = 1 << 40;

#[kernel]
fn megabytes() -> u32 {
    (BYTES >> 20) as u32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    megabytes(&gpu)?;
    Ok(())
}
