use vitric::{Device, Error, kernel};

#[derive(Clone, Copy)]
struct Ball {
    mass: f32,
}

#[kernel(instances(f32, Ball))]
fn first<T: Copy>(x: &[T]) -> T {
    x[0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first::<f32>(&gpu, &x)?;
    Ok(())
}
