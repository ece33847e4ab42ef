use vitric::{Device, Error, device, kernel};

#[device]
mod pairs {
    pub struct Pair<T>(pub T, pub T);

    impl<T: Ord> Pair<T> {
        pub fn size(&self) -> usize {
            2
        }
    }
}

use pairs::Pair;

trait Rival {
    fn size(&self) -> usize;
}

impl<T> Rival for Pair<T> {
    fn size(&self) -> usize {
        7
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = Pair(x[1], x[2]).size() as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
