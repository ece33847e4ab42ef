use vitric::{Device, Error, OnDevice, device, kernel};

#[device]
struct Row<'a> {
    values: &'a mut [f32],
}

#[kernel]
fn clear(row: &mut Row<'_>) {
    row.values.fill(0.0);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut y = gpu.zeros(4)?;
    clear(&gpu, &mut OnDevice::<Row> { values: &mut y })?;
    Ok(())
}
