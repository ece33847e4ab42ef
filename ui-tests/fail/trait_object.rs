use vitric::{Device, Error, kernel};

trait Shape {
    fn area(&self) -> f32;
}

impl Shape for f32 {
    fn area(&self) -> f32 {
        self * self
    }
}

#[kernel]
fn measure(shape: &dyn Shape) -> f32 {
    shape.area()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    measure(&gpu, &1.0)?;
    Ok(())
}
