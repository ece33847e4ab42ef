use vitric::{Device, Error, kernel};

#[kernel]
fn root(x: f32) -> f32 {
    x.sqroot()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    root(&gpu, 1.0)?;
    Ok(())
}
