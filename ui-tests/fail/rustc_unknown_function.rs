use vitric::{Device, Error, kernel};

#[kernel]
fn area(side: f32) -> f32 {
    square(side)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
