use vitric::{Device, Error, kernel};

#[kernel]
fn triangle(n: u32) -> u32 {
    if n == 0 { 0 } else { n + triangle::cpu(n - 1) }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    triangle(&gpu, 5)?;
    Ok(())
}
