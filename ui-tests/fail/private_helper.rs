use vitric::{Device, Error, kernel};

mod m {
    #[vitric::device]
    fn square(x: f32) -> f32 {
        x * x
    }
}

#[kernel]
fn area(side: f32) -> f32 {
    m::square(side)
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    area(&gpu, 1.0)?;
    Ok(())
}
