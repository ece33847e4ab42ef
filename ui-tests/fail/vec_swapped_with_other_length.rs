use vitric::{Device, Error, kernel};

#[kernel]
fn swapped(x: &[f32], n: usize) -> f32 {
    let (mut old, mut new) = (x.to_vec(), vec![0.0; n]);
    std::mem::swap(&mut old, &mut new);
    old[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    swapped(&gpu, &x, 2)?;
    Ok(())
}
