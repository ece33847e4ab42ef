use vitric::{Device, Error, device, kernel};

trait Rival {
    fn abs(self) -> f32;
}

impl Rival for f32 {
    fn abs(self) -> f32 {
        7.0
    }
}

#[device]
mod sources {
    pub trait Source {
        type Item: super::Rival;

        fn get(&self) -> Self::Item;
    }

    impl Source for u32 {
        type Item = f32;

        fn get(&self) -> f32 {
            -1.0
        }
    }
}

#[device]
fn draw<S: sources::Source>(source: S) -> f32 {
    source.get().abs()
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = draw(1u32);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
