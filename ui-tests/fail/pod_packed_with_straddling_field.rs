use vitric::{Device, Error, device, kernel};

#[device(pod)]
#[repr(C, packed)]
struct Record {
    tag: u8,
    value: u32,
}

#[kernel]
fn first(x: &[Record]) -> u32 {
    x[0].value
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
