use vitric::{Device, Error, device, kernel};

trait Rival: Sized {
    fn min(self, _: Self) -> Self;
}

impl Rival for u32 {
    fn min(self, _: Self) -> Self {
        7
    }
}

#[device]
fn least<T: Rival>(a: T, b: T) -> T {
    a.min(b)
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = least(1u32, 2) as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
