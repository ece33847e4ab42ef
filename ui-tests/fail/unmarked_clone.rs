use vitric::{Device, Error, device, kernel};

#[device]
struct Settings {
    scale: f32,
}

impl Clone for Settings {
    fn clone(&self) -> Self {
        Self { scale: self.scale }
    }
}

#[kernel]
fn copied(settings: Settings) -> Settings {
    settings.clone()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    copied(&gpu, Settings { scale: 1.0 })?;
    Ok(())
}
