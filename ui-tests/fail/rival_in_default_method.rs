use vitric::{Device, Error, device, kernel};

trait Rival {
    fn size(self) -> usize;
}

impl<T> Rival for T {
    fn size(self) -> usize {
        7
    }
}

#[device]
mod shapes {
    use super::Rival;

    pub trait Shape: Copy {
        fn size(&self) -> usize {
            1
        }

        fn twice(self) -> usize {
            2 * self.size()
        }
    }

    impl Shape for f32 {}
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = shapes::Shape::twice(x[1]) as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
