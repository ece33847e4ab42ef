use vitric::{Device, Error, kernel};

#[kernel]
fn drain(x: &mut [u32]) {
    #[serial]
    while x[0] > 0 {
        x[0] -= 1;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    drain(&gpu, &mut x)?;
    Ok(())
}
