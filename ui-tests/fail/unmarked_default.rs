use vitric::{Device, Error, device, kernel};

#[device]
struct Settings {
    scale: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { scale: 1.0 }
    }
}

#[kernel]
fn scaled(x: &[f32]) -> f32 {
    x[0] * Settings::default().scale
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    scaled(&gpu, &x)?;
    Ok(())
}
