use vitric::{Device, Error, device, kernel};

#[device]
mod shapes {
    pub fn square(x: f32) -> f32 {
        x * x
    }

    pub fn third(x: f32) -> f32 {
        (x as i128 / 3) as f32
    }
}

#[kernel]
fn area(side: f32) -> f32 {
    shapes::third(shapes::square(side))
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
