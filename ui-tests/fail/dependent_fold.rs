use vitric::{Device, Error, kernel};

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = x.iter().fold(0.0, |mean, value| 0.5 * (mean + value));
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
