use vitric::{Device, Error, device, kernel};

#[device]
fn left_of(x: &[f32], i: usize) -> f32 {
    x[i - 1]
}

#[kernel]
fn blur(x: &mut [f32]) {
    for i in 1..x.len() {
        x[i] = 0.5 * (x[i] + left_of(x, i));
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    blur(&gpu, &mut x)?;
    Ok(())
}
