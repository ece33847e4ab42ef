use vitric::{Device, Error, kernel};

const WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];

#[kernel]
fn weight(i: usize) -> f32 {
    WEIGHTS[i]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    weight(&gpu, 1)?;
    Ok(())
}
