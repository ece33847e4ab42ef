use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Ball {
    mass: f32,
}

impl std::fmt::Display for Ball {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} kg", self.mass)
    }
}

#[kernel]
fn show(x: &[Ball]) {
    println!("{}", x[0]);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    show(&gpu, &x)?;
    Ok(())
}
