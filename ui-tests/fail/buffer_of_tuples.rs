use vitric::{Buffer, Device, Error, kernel};

#[kernel]
fn first(pairs: &[(f32, f32)]) -> f32 {
    pairs[0].0
}

pub fn run(gpu: &Device, x: &Buffer<(f32, f32)>) -> Result<(), Error> {
    first(gpu, x)?;
    Ok(())
}

fn main() {}
