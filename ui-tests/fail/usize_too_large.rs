use vitric::{Device, Error, kernel};

#[kernel]
fn marker() -> usize {
    usize::MAX
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    marker(&gpu)?;
    Ok(())
}
