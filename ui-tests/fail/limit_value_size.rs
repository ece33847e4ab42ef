use vitric::{Device, Error, kernel};

#[kernel]
fn pick(i: usize) -> f32 {
    let table = [0.0; 20_000];
    table[i]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    pick(&gpu, 1)?;
    Ok(())
}
