use vitric::{Device, Error, device, kernel};

trait Rival {
    fn fract(&mut self) -> f32;
}

impl Rival for f32 {
    fn fract(&mut self) -> f32 {
        0.5
    }
}

#[device]
fn mix<T: Copy + std::ops::Not<Output = T> + std::ops::Shl<u32, Output = T>>(
    bits: T,
    x: &mut f32,
) -> T {
    let moved = !bits << 1;
    *x = x.fract();
    moved
}

#[kernel]
fn apply(x: &mut [f32]) {
    mix(1u32, &mut x[0]);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
