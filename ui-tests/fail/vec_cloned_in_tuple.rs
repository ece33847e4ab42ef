use vitric::{Device, Error, kernel};

#[kernel]
fn first(x: &[f32]) -> f32 {
    let both = (x.to_vec(), x.to_vec());
    let copy = both.clone();
    copy.0[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
