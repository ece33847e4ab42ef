use vitric::{Device, Error, device, kernel};

trait Rival {
    fn size(self) -> usize;
}

impl Rival for f32 {
    fn size(self) -> usize {
        7
    }
}

#[device]
mod shapes {
    pub trait Shape {
        fn size(&self) -> usize {
            1
        }
    }

    impl Shape for f32 {}
}

#[device]
fn measure(shape: impl shapes::Shape + Rival) -> usize {
    shape.size()
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = measure(x[1]) as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
