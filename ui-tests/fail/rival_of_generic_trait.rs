use vitric::{Device, Error, device, kernel};

#[device]
mod scales {
    pub const OFFSET: f32 = 1.0;

    pub trait Scale<By> {
        fn scale(self, by: By) -> f32;
    }

    impl Scale<f32> for f32 {
        fn scale(self, by: f32) -> f32 {
            self * by
        }
    }

    impl Scale<u32> for f32 {
        fn scale(self, by: u32) -> f32 {
            self * by as f32
        }
    }
}

trait Rival {
    fn scale(self, _: u32) -> f32;
}

impl Rival for f32 {
    fn scale(self, _: u32) -> f32 {
        1.0
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = x[1].scale(2u32) + scales::OFFSET;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
