use vitric::{Device, Error, device, kernel};

#[device]
type Row = [f32];

#[kernel]
fn first(row: &Row) -> f32 {
    row[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
