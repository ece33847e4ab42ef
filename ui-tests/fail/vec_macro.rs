use vitric::{Device, Error, kernel};

#[kernel]
fn pick(i: usize) -> u32 {
    let table = vec![1, 2, 3];
    table[i]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    pick(&gpu, 1)?;
    Ok(())
}
