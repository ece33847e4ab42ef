use vitric::{Device, Error, device, kernel};

#[device]
mod discs {
    pub struct Disc;

    impl Disc {
        #[allow(dead_code)]
        fn size(&self) -> usize {
            2
        }
    }
}

trait Rival {
    fn size(&self) -> usize;
}

impl Rival for discs::Disc {
    fn size(&self) -> usize {
        7
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = discs::Disc.size() as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
