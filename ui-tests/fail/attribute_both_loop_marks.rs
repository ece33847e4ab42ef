use vitric::{Device, Error, kernel};

#[kernel]
fn clear(x: &mut [u32]) {
    #[serial]
    #[independent]
    for i in 0..x.len() {
        x[i] = 0;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    clear(&gpu, &mut x)?;
    Ok(())
}
