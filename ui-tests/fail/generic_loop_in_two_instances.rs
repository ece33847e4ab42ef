use vitric::{Device, Error, kernel};

#[kernel(instances(f32, u32))]
fn shift<T: Copy>(y: &mut [T]) {
    for i in 1..y.len() {
        y[i] = y[i - 1];
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut y = gpu.zeros(4)?;
    shift::<f32>(&gpu, &mut y)?;
    Ok(())
}
