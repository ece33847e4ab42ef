use vitric::{Device, Error, kernel};

#[kernel]
fn clear(x: &mut [u32]) {
    x[0] = 0;
    #[cfg(debug_assertions)]
    x.swap(0, 1);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    clear(&gpu, &mut x)?;
    Ok(())
}
