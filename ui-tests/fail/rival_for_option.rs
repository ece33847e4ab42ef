use vitric::{Device, Error, kernel};

trait Rival {
    fn is_some(self) -> bool;
}

impl Rival for Option<&f32> {
    fn is_some(self) -> bool {
        false
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = x.first().is_some() as u32 as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
