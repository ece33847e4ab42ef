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

trait Round {
    fn halve(self) -> f32;
}

impl Round for f32 {
    fn halve(self) -> f32 {
        (self / 2.0).floor()
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = value.halve() + halves::OFFSET;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
