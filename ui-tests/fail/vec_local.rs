use vitric::{Device, Error, kernel};

#[kernel]
fn count(n: u32) -> u32 {
    let mut seen = Vec::new();
    seen.push(n);
    seen[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    count(&gpu, 5)?;
    Ok(())
}
