use vitric::{Device, Error, kernel};

trait Rival: Sized {
    fn clone(self) -> Self;
}

impl<T: Default> Rival for T {
    fn clone(self) -> Self {
        T::default()
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    #[derive(Clone, Default)]
    struct Local(f32);
    x[0] = Local(x[1]).clone().0;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
