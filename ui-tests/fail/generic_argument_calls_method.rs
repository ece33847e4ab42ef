use vitric::{Device, Error, device, kernel};

#[device]
fn zeros<const N: usize>() -> [f32; N] {
    [0.0; N]
}

#[kernel]
fn first(x: &[f32]) -> f32 {
    x[0] + zeros::<{ 3usize.pow(2) }>()[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
