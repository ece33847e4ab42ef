use vitric::{Device, Error, kernel};

const TAPS: usize = 3;

#[kernel]
fn pick(i: usize) -> u32 {
    let taps = [1; TAPS];
    taps[i]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    pick(&gpu, 1)?;
    Ok(())
}
