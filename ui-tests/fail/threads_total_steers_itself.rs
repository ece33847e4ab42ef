use vitric::{Device, Error, kernel};

#[kernel]
fn greedy(x: &mut [u32]) {
    #[groups]
    for x in x.chunks_mut(64) {
        let mut load = 0;
        #[threads]
        for x in x {
            if load < 100 {
                load += *x;
            }
        }
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    greedy(&gpu, &mut gpu.zeros(4)?)
}
