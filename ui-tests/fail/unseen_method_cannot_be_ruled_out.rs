use vitric::{Device, Error, device, kernel};

#[device]
mod shapes {
    pub trait Shape {
        fn size(&self) -> usize {
            1
        }
    }

    pub struct Pair<T: Ord>(pub T, pub T);

    impl<T: Ord> Shape for Pair<T> {}
}

mod measures {
    #[allow(unused_imports)]
    use crate::shapes::{Pair, Shape};

    impl<T: Ord> Pair<T> {
        fn size(&self) -> usize {
            2
        }
    }

    #[vitric::device]
    pub fn measure<T: Ord>(pair: Pair<T>) -> usize {
        use std::cmp::Ord as Sorted;

        fn inner<T: Sorted>(pair: Pair<T>) -> usize {
            pair.size()
        }

        inner(pair)
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = measures::measure(shapes::Pair(1, 2)) as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
