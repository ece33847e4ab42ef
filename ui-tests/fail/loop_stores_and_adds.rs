use vitric::{Device, Error, kernel};

#[kernel]
fn scatter(x: &[u32], y: &mut [u32]) {
    for i in 0..x.len() {
        y[x[i] as usize] = 0;
        y[i] += 1;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    scatter(&gpu, &x, &mut y)?;
    Ok(())
}
