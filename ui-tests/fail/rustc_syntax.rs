use vitric::{Device, Error, kernel};

#[kernel]
fn area(side: f32) -> f32 {
    let area = side * side
    area
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
