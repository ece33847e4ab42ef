use vitric::{Device, Error, device, kernel};

#[device]
fn ramp(a: &mut [u32]) {
    for i in 1..a.len() {
        a[i] = a[i - 1] + 1;
    }
}

#[kernel]
fn once(a: &mut [u32]) {
    ramp(a);
}

#[kernel]
fn twice(a: &mut [u32]) {
    ramp(a);
    ramp(a);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    once(&gpu, &mut x)?;
    twice(&gpu, &mut y)?;
    Ok(())
}
