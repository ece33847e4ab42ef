use vitric::{Device, Error, kernel};

#[kernel]
fn spread(a: &mut [u32]) {
    for i in 1..a.len() {
        a[i - 1] = 0;
        a[i] = 1;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    spread(&gpu, &mut x)?;
    Ok(())
}
