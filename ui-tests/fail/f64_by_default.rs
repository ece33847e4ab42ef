use vitric::{Device, Error, kernel};

#[kernel]
fn steps() -> u32 {
    let step = 0.1;
    (1.0 / step) as u32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    steps(&gpu)?;
    Ok(())
}
