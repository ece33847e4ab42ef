use vitric::{Buffer, Device, Error, kernel};

#[kernel]
fn first(flags: &[bool]) -> bool {
    flags[0]
}

pub fn run(gpu: &Device, x: &Buffer<bool>) -> Result<(), Error> {
    first(gpu, x)?;
    Ok(())
}

fn main() {}
