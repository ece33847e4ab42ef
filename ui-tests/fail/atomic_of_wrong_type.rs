use vitric::{Device, Error, fetch_add, kernel};

#[kernel]
fn draw(y: &mut [u64]) {
    let mut next = 0u64;
    for y in y {
        *y = fetch_add(&mut next, 1);
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut y = gpu.zeros(4)?;
    draw(&gpu, &mut y)?;
    Ok(())
}
