use vitric::{Device, Error, kernel};

type Real = f32;

#[kernel]
fn scale(x: Real) -> Real {
    2.0 * x
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    scale(&gpu, 1.0)?;
    Ok(())
}
