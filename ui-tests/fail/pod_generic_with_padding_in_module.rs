use vitric::{Device, Error, device, kernel};

#[device]
mod tags {
    #[device(pod)]
    pub struct Tagged<T> {
        pub tag: u32,
        pub value: T,
    }
}

#[kernel]
fn first(x: &[tags::Tagged<f32>]) -> f32 {
    x[0].value
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
