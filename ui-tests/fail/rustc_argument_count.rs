use vitric::{Device, Error, device, kernel};

#[device]
fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn area(side: f32) -> f32 {
    square(side, side)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
