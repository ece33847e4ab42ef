use vitric::{Device, Error, kernel};

#[kernel]
fn weigh(x: &[u32], y: &mut [f64]) {
    for &bin in x {
        y[bin as usize] += 0.5;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    weigh(&gpu, &x, &mut y)?;
    Ok(())
}
