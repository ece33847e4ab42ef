use vitric::{Device, Error, kernel};

#[kernel]
#[serial]
fn clear(x: &mut [u32]) {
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
