use vitric::{Device, Error, OnDevice, device, kernel};

#[device]
struct Row<'a> {
    values: &'a [f32],
}

#[kernel]
fn first(row: Row) -> f32 {
    row.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, OnDevice::<Row> { values: &x })?;
    Ok(())
}
