use vitric::{Device, Error, device, kernel};

#[device]
fn sum<T: std::ops::Add>(a: T, b: T) -> T::Output {
    a + b
}

#[kernel]
fn first(x: &[u32]) -> u32 {
    sum(x[0], x[1])
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
