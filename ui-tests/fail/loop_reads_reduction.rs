use vitric::{Device, Error, kernel};

#[kernel]
fn running_sum(x: &mut [f32]) {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i];
        x[i] = sum;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    running_sum(&gpu, &mut x)?;
    Ok(())
}
