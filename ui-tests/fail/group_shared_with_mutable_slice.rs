use vitric::{Device, Error, OnDevice, device, kernel};

#[device]
struct Row<'a> {
    values: &'a mut [f32],
}

#[kernel]
fn first(row: &Row<'_>) -> f32 {
    row.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut y = gpu.zeros(4)?;
    first(&gpu, &OnDevice::<Row> { values: &mut y })?;
    Ok(())
}
