use vitric::{Device, Error, kernel};

trait Rival {
    fn len(&self) -> usize;
}

impl<T: AsRef<[f32]>> Rival for T {
    fn len(&self) -> usize {
        7
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = x.len() as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
