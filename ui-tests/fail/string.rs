use vitric::{Device, Error, kernel};

#[kernel]
fn width(name: String) -> usize {
    name.len()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    width(&gpu, String::new())?;
    Ok(())
}
