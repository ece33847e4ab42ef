use vitric::{Device, Error, device, kernel};

#[device]
struct Row {
    values: Vec<f32>,
}

#[kernel]
fn first(row: Row) -> f32 {
    row.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    first(&gpu, Row { values: vec![1.0] })?;
    Ok(())
}
