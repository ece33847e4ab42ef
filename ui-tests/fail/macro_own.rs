use vitric::{Device, Error, kernel};

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[kernel]
fn area(side: f32) -> f32 {
    square!(side)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
