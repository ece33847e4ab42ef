use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Tagged<T> {
    tag: u32,
    value: T,
}

#[kernel]
fn first(x: &[Tagged<f32>]) -> f32 {
    x[0].value
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
