use vitric::{Device, Error, OnDevice, device, kernel};

#[device]
struct Scaled<'a> {
    values: &'a [f32],
    scale: &'a f32,
}

#[kernel]
fn first(scaled: Scaled<'_>) -> f32 {
    scaled.scale * scaled.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, OnDevice::<Scaled> { values: &x, scale: &2.0 })?;
    Ok(())
}
