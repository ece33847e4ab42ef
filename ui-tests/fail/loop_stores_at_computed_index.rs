use vitric::{Device, Error, kernel};

#[kernel]
fn invert(order: &[u32], rank: &mut [u32]) {
    for i in 0..order.len() {
        rank[order[i] as usize] = i as u32;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    let mut y = gpu.zeros(4)?;
    invert(&gpu, &x, &mut y)?;
    Ok(())
}
