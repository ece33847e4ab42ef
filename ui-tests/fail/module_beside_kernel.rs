use vitric::{Device, Error, kernel};

mod area {}

#[kernel]
fn area(side: f32) -> f32 {
    side * side
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
