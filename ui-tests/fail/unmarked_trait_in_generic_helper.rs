use vitric::{Device, Error, device, kernel};

trait Ease {
    fn lerp(self, to: f32, time: f32) -> f32;
}

impl Ease for f32 {
    fn lerp(self, to: f32, time: f32) -> f32 {
        self + (to - self) * time.min(1.0)
    }
}

#[device]
fn eased<T: Into<f32>, const N: usize>(from: T, curve: impl Fn(f32) -> f32) -> f32 {
    let start: f32 = from.into();
    start.lerp(10.0, curve(N as f32))
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = eased::<f32, 2>(*value, |time| time);
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
