use vitric::{Device, Error, device, kernel};

#[device]
mod halves {
    pub const OFFSET: f32 = 1.0;

    pub trait Halve {
        fn halve(self) -> f32;
    }

    impl Halve for f32 {
        fn halve(self) -> f32 {
            self / 2.0
        }
    }
}

#[allow(unused_imports)]
use halves::Halve;

mod inner {
    trait Rival {
        fn halve(self) -> f32;
    }

    impl Rival for f32 {
        fn halve(self) -> f32 {
            1.0
        }
    }

    #[vitric::device]
    pub fn half(x: f32) -> f32 {
        x.halve() + crate::halves::OFFSET
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = inner::half(x[1]);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
