use vitric::{Device, Error, device, kernel};

fn square(x: f32) -> f32 {
    x * x
}

#[device]
fn cube(x: f32) -> f32 {
    square(x) * x
}

#[kernel]
fn volume(x: f32) -> f32 {
    cube(x)
}

#[kernel]
fn mass(x: f32) -> f32 {
    7.8 * cube(x)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    volume(&gpu, 1.0)?;
    mass(&gpu, 1.0)?;
    Ok(())
}
