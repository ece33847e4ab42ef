use vitric::{Device, Error, kernel};

#[kernel]
fn apply(y: &mut [f32], f: impl Fn(f32) -> f32) {
    for y in y {
        *y = f(*y);
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut y = gpu.zeros(4)?;
    apply(&gpu, &mut y, |x| x + 1.0)?;
    Ok(())
}
