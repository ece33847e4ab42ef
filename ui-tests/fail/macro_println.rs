use vitric::{Device, Error, kernel};

#[kernel]
fn show(x: f32) {
    println!("{x}");
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    show(&gpu, 1.0)?;
    Ok(())
}
