use vitric::{Device, Error, kernel};

#[kernel]
fn last(x: &[u32]) -> u32 {
    let mut last = 0;
    #[independent]
    for i in 0..x.len() {
        last = x[i];
    }
    last
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    last(&gpu, &x)?;
    Ok(())
}
