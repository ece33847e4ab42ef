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

trait Rival {
    fn halve(self) -> f32;
}

impl Rival for f32 {
    fn halve(self) -> f32 {
        1.0
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = x[1].halve() + halves::Halve::halve(x[2]);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
