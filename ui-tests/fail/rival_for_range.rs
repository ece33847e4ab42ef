use vitric::{Device, Error, kernel};

trait Rival {
    fn contains(self, _: &f32) -> bool;
}

impl Rival for std::ops::Range<f32> {
    fn contains(self, _: &f32) -> bool {
        true
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = (0.0..1.0).contains(&x[1]) as u32 as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
