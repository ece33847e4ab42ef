use vitric::{Device, Error, kernel};

#[kernel]
fn above(x: f32) -> f32 {
    x.next_up()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    above(&gpu, 1.0)?;
    Ok(())
}
