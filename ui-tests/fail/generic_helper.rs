use vitric::{Device, Error, device, kernel};

#[device]
fn same<T>(x: T) -> T {
    x
}

#[kernel]
fn copy(x: f32) -> f32 {
    same(x)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    copy(&gpu, 1.0)?;
    Ok(())
}
