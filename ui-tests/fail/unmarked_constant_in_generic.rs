use vitric::{Device, Error, device, kernel};

const STEP: u8 = 200;

#[device]
fn step<T: From<u8> + From<u32>>() -> T {
    T::from(STEP)
}

#[kernel]
fn stepped(x: &[u32]) -> u32 {
    x[0] + step::<u32>()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    stepped(&gpu, &x)?;
    Ok(())
}
