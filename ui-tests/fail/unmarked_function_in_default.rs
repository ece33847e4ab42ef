use vitric::{Device, Error, device, kernel};

fn usual_scale() -> f32 {
    1.0
}

#[device]
mod settings {
    pub struct Settings {
        pub scale: f32,
    }

    impl Default for Settings {
        fn default() -> Self {
            Self { scale: super::usual_scale() }
        }
    }
}

#[kernel]
fn scaled(x: &[f32]) -> f32 {
    x[0] * settings::Settings::default().scale
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    scaled(&gpu, &x)?;
    Ok(())
}
