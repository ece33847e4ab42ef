use vitric::{Device, Error, kernel};

#[kernel]
fn show(x: &[u32]) {
    let first = x[0];
    println!("{frist}");
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    show(&gpu, &x)?;
    Ok(())
}
