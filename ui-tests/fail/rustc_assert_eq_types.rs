use vitric::{Device, Error, kernel};

#[kernel]
fn show(x: &[f32]) {
    assert_eq!(x[0], x.len());
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    show(&gpu, &x)?;
    Ok(())
}
