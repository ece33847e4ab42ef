use vitric::{Device, Error, kernel};

#[kernel]
fn width() -> usize {
    "text".len()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    width(&gpu)?;
    Ok(())
}
