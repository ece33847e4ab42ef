use vitric::{Device, Error, device, kernel};

#[device]
mod pairs {
    pub struct Pair<T>(pub T, pub T);

    impl<T> Pair<T> {
        pub fn size(&self) -> usize {
            2
        }
    }
}

use pairs::Pair;

trait Rival {
    fn size(self) -> usize;
}

impl<T> Rival for Pair<T> {
    fn size(self) -> usize {
        7
    }
}

#[device]
fn measure<T>(pair: Pair<T>) -> usize {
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
