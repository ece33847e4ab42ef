use vitric::{Device, Error, kernel};

#[derive(Clone, Copy)]
struct Vec2 {
    x: f32,
}

#[kernel]
fn across(at: Vec2) -> f32 {
    at.x
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    across(&gpu, Vec2 { x: 1.0 })?;
    Ok(())
}
