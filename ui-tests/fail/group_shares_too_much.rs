use vitric::{Device, Error, kernel};

#[kernel]
fn count(x: &mut [u32]) {
    #[groups]
    for x in x.chunks_mut(64) {
        let mut seen = [0; 5000];
        #[threads]
        for &x in &*x {
            seen[x as usize] += 1;
        }
        x[0] = seen[0];
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    count(&gpu, &mut gpu.zeros(4)?)
}
