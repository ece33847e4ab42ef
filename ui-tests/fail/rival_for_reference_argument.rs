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

impl Rival for Pair<&mut f32> {
    fn size(self) -> usize {
        7
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    let (mut a, mut b) = (x[1], x[2]);
    x[0] = Pair(&mut a, &mut b).size() as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
