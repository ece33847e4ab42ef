use vitric::{Device, Error, kernel};

#[kernel]
fn has_zero(x: &[u32]) -> bool {
    for i in 0..x.len() {
        if x[i] == 0 {
            return true;
        }
    }
    false
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    has_zero(&gpu, &x)?;
    Ok(())
}
