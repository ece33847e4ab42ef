use vitric::{Device, Error, device, kernel};

#[device]
struct Pair(f32, f32);

impl std::ops::Index<usize> for Pair {
    type Output = f32;

    fn index(&self, index: usize) -> &f32 {
        [&self.0, &self.1][index]
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = Pair(*value, 1.0)[1];
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
