use vitric::{Device, Error, device, kernel};

#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[kernel]
fn factorial_of(n: u32) -> u32 {
    factorial(n)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    factorial_of(&gpu, 5)?;
    Ok(())
}
