use vitric::{Device, Error, device, kernel};

#[device]
struct Row<'a> {
    values: &'a [bool],
}

#[kernel]
fn first(row: Row<'_>) -> bool {
    row.values[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let _ = (gpu, first);
    Ok(())
}
