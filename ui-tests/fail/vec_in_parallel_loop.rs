use vitric::{Device, Error, kernel};

#[kernel]
fn sums(x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        let mut copy = x.to_vec();
        copy[i] = 0.0;
        y[i] = copy.iter().sum();
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    sums(&gpu, &x, &mut y)?;
    Ok(())
}
