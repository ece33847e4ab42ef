use vitric::{Device, Error, device, kernel};

trait Small: Copy {}

impl Small for u8 {}

#[device]
fn same<T: Small>(x: T) -> T {
    x
}

#[kernel]
fn first(x: &[u32]) -> u32 {
    x[0] + same(8) as u32
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
