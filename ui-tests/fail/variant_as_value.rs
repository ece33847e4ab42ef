use vitric::{Device, Error, device, kernel};

#[device]
enum Shape {
    Circle(f32),
}

#[kernel]
fn first(x: &[f32]) -> Shape {
    let make = Shape::Circle;
    make(x[0])
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
