use vitric::{Device, Error, device, kernel};

#[device]
struct Row<'a> {
    values: &'a [f32],
}

#[device]
struct Scaled<'a> {
    row: &'a Row<'a>,
    scale: f32,
}

#[kernel]
fn first(scaled: Scaled<'_>) -> f32 {
    scaled.scale * scaled.row.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let _ = (gpu, first);
    Ok(())
}
