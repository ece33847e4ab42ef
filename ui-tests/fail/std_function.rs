use vitric::{Device, Error, kernel};

#[kernel]
fn hide(x: f32) -> f32 {
    std::hint::black_box(x)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    hide(&gpu, 1.0)?;
    Ok(())
}
