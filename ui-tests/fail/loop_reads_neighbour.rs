use vitric::{Device, Error, kernel};

#[kernel]
fn ramp(a: &mut [u32]) {
    for i in 1..a.len() {
        a[i] = a[i - 1] + 1;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    ramp(&gpu, &mut x)?;
    Ok(())
}
