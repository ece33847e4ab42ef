use vitric::{Device, Error, kernel};

#[kernel]
fn show(x: &[f32]) {
    println!(concat!("first: ", "{}"), x[0]);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    show(&gpu, &x)?;
    Ok(())
}
