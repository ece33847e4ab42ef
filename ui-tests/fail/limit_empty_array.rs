use vitric::{Device, Error, kernel};

#[kernel]
fn count(none: [f32; 0]) -> usize {
    none.len()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    count(&gpu, [])?;
    Ok(())
}
