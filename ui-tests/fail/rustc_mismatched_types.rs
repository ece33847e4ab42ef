use vitric::{Device, Error, kernel};

#[kernel]
fn clear(x: &mut [f32]) {
    for i in 0..x.len() {
        x[i] = i;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    clear(&gpu, &mut x)?;
    Ok(())
}
