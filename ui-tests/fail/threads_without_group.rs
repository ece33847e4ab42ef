use vitric::{Device, Error, kernel};

#[kernel]
fn double(x: &mut [u32]) {
    #[threads]
    for x in x {
        *x *= 2;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    double(&gpu, &mut gpu.zeros(4)?)
}
