use vitric::{Device, Error, kernel};

#[kernel]
fn third(x: f32) -> f32 {
    (x as f64 / 3.0) as f32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    third(&gpu, 1.0)?;
    Ok(())
}
