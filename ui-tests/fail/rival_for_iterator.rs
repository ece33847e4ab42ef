use vitric::{Device, Error, kernel};

trait Rival {
    fn any(self, _: impl Fn(f32) -> bool) -> bool;
}

impl<I: Iterator<Item = f32>> Rival for I {
    fn any(self, _: impl Fn(f32) -> bool) -> bool {
        true
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = x.iter().map(|x| x * 2.0).any(|x| x > 1.0) as u32 as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
