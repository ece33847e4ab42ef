use vitric::{Device, Error, device, kernel};

#[device]
mod sizes {
    pub trait Area {
        fn size(self) -> f32;
    }

    impl Area for f32 {
        fn size(self) -> f32 {
            self * self
        }
    }

    pub trait Length {
        fn size(self) -> f32;
    }

    impl Length for f32 {
        fn size(self) -> f32 {
            self
        }
    }
}

use sizes::Area;

#[kernel]
fn area(x: &[f32]) -> f32 {
    <f32 as Area>::size(x[0]) + x[1].size()
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    area(&gpu, &x)?;
    Ok(())
}
