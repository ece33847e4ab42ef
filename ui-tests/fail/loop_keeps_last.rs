use vitric::{Device, Error, kernel};

#[kernel]
fn last_zero(x: &[u32]) -> usize {
    let mut last = 0;
    for i in 0..x.len() {
        if x[i] == 0 {
            last = i;
        }
    }
    last
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    last_zero(&gpu, &x)?;
    Ok(())
}
