use vitric::{Device, Error, kernel};

#[kernel]
fn scale(x: f32) -> f32 {
    gain * x
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    scale(&gpu, 1.0)?;
    Ok(())
}
