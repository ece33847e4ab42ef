use vitric::{Device, Error, kernel};

#[kernel]
fn length(x: &[u32]) -> u32 {
    let mut count = 0;
    for i in 0..x.len() {
        if x[i] == 0 {
            break;
        }
        count += 1;
    }
    count
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    length(&gpu, &x)?;
    Ok(())
}
