use vitric::{Device, Error, kernel};

#[kernel]
fn least(x: &[u64], y: &mut [u64]) {
    for &x in x {
        let bin = (x % 4) as usize;
        y[bin] = y[bin].min(x);
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    least(&gpu, &x, &mut y)?;
    Ok(())
}
