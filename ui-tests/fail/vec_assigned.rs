use vitric::{Device, Error, kernel};

#[kernel]
fn apply(x: &mut [f32]) {
    let mut old = x.to_vec();
    old[0] = 1.0;
    old = vec![old[1]; x.len()];
    x.copy_from_slice(&old);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
