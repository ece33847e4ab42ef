use vitric::{Device, Error, kernel};

#[kernel]
fn first(mut n: u32, a: &[f32], b: &[f32]) -> f32 {
    let (mut from, mut to) = (a, b);
    while n > 0 {
        (from, to) = (to, from);
        n -= 1;
    }
    from[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let y = gpu.zeros(4)?;
    first(&gpu, 3, &x, &y)?;
    Ok(())
}
