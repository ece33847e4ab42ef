use vitric::{Device, Error, kernel};

#[kernel]
fn pick(table: [f32; 1000], x: &mut [f32]) {
    for i in 0..x.len() {
        x[i] = table[i];
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    pick(&gpu, [0.0; 1000], &mut x)?;
    Ok(())
}
