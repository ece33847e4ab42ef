use vitric::{Device, Error, device, kernel};

#[device]
mod numbers {
    pub fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }

    pub fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }
}

#[kernel]
fn parity(n: u32) -> bool {
    numbers::is_even(n)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    parity(&gpu, 5)?;
    Ok(())
}
