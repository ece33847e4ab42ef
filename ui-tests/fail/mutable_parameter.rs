use vitric::{Device, Error, kernel};

#[kernel]
fn bump(count: &mut u32) {
    *count += 1;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    bump(&gpu, &mut 1)?;
    Ok(())
}
