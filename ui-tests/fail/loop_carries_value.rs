use vitric::{Device, Error, kernel};

#[kernel]
fn horner(x: f32, terms: &[f32]) -> f32 {
    let mut y = 0.0;
    for i in 0..terms.len() {
        y = y * x + terms[i];
    }
    y
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    horner(&gpu, 2.0, &x)?;
    Ok(())
}
