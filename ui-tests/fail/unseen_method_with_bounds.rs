use vitric::{Device, Error, device, kernel};

#[device]
mod shapes {
    pub trait Shape {
        fn size(&self) -> usize {
            1
        }
    }

    pub struct Pair<T>(pub T, pub T);

    impl<T: Ord> Shape for Pair<T> {}
}

#[allow(unused_imports)]
use shapes::{Pair, Shape};

impl<T: Ord> Pair<T> {
    pub fn size(&self) -> usize {
        2
    }
}

#[device]
fn measure<T: Ord>(pair: Pair<T>) -> usize {
    pair.size()
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = measure(Pair(1, 2)) as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
