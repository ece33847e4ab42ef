use vitric::{Device, Error, kernel};

#[kernel]
fn first(x: Vec<f32>) -> f32 {
    x[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    first(&gpu, vec![1.0])?;
    Ok(())
}
