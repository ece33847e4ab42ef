use vitric::{Device, Error, kernel};

#[kernel]
fn scatter(x: &mut [u32], y: &mut [u32]) {
    for i in 0..x.len() {
        x[i] += 1;
        y[x[i] as usize] = i as u32;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    scatter(&gpu, &mut x, &mut y)?;
    Ok(())
}
