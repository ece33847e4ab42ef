use vitric::{Device, Error, kernel};

#[kernel]
fn power(mut x: f32) -> f32 {
    for _ in 0..100 {
        x = x * x + 1.0;
    }
    x
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    power(&gpu, 2.0)?;
    Ok(())
}
