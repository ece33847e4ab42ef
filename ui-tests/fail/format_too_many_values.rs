use vitric::{Device, Error, kernel};

#[kernel]
fn check(x: &[[f32; 500]]) {
    for row in x {
        assert!(row[0] > 0.0, "{row:?}");
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    check(&gpu, &x)?;
    Ok(())
}
