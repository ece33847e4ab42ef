use vitric::{Device, Error, device, kernel};

#[device]
struct Row<'a> {
    values: &'a [f32],
}

#[kernel]
fn first(row: Row<'_>) -> f32 {
    row.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    first(&gpu, Row { values: &[1.0] })?;
    Ok(())
}
