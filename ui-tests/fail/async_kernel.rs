use vitric::{Device, Error, kernel};

#[kernel]
async fn clear(x: &mut [f32]) {
    x[0] = 0.0;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    clear(&gpu, &mut x)?;
    Ok(())
}
