use vitric::{Device, Error, kernel};

trait Real {
    fn fract(&mut self) -> f32;
}

impl Real for f32 {
    fn fract(&mut self) -> f32 {
        *self - self.floor()
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = value.fract();
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
