use vitric::{Device, Error, device, kernel};

#[device]
fn third(x: f32) -> f32 {
    (x as i128 / 3) as f32
}

#[kernel]
fn once(x: f32) -> f32 {
    third(x)
}

#[kernel]
fn twice(x: f32) -> f32 {
    third(third(x))
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    once(&gpu, 1.0)?;
    twice(&gpu, 1.0)?;
    Ok(())
}
