use vitric::{Device, Error, kernel};

#[kernel]
fn fold(x: &[u32]) -> u32 {
    let mut hash = 0;
    for i in 0..x.len() {
        hash += x[i];
        hash ^= 0x55;
    }
    hash
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    fold(&gpu, &x)?;
    Ok(())
}
