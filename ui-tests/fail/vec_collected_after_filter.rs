use vitric::{Device, Error, kernel};

#[kernel]
fn first_positive(x: &[f32]) -> f32 {
    let positive: Vec<f32> = x.iter().copied().filter(|&x| x > 0.0).collect();
    positive[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first_positive(&gpu, &x)?;
    Ok(())
}
