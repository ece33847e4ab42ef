use vitric::{Device, Error, kernel};

trait Ease {
    fn lerp(self, to: f32, time: f32) -> f32;
}

impl Ease for f32 {
    fn lerp(self, to: f32, time: f32) -> f32 {
        self + (to - self) * time.min(1.0)
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = value.lerp(10.0, 2.0);
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
