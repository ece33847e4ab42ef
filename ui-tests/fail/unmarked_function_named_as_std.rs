use vitric::{Device, Error, kernel};

fn max(a: u32, b: u32) -> u32 {
    a | b
}

#[kernel]
fn larger(a: u32, b: u32) -> u32 {
    max(a, b)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    larger(&gpu, 1, 2)?;
    Ok(())
}
