use vitric::{Device, Error, device, kernel};

#[device]
mod pairs {
    pub struct Pair<const B: bool>;

    impl<const B: bool> Pair<B> {
        pub fn size(&self) -> usize {
            2
        }
    }
}

use pairs::Pair;

trait Rival {
    fn size(self) -> usize;
}

impl Rival for Pair<true> {
    fn size(self) -> usize {
        7
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = Pair::<true>.size() as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
