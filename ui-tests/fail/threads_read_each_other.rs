use vitric::{Device, Error, kernel};

#[kernel]
fn shift(x: &mut [u32]) {
    #[groups]
    for x in x.chunks_mut(64) {
        let mut tile = [1; 65];
        #[threads]
        for t in 0..64 {
            tile[t] += tile[t + 1];
        }
        x[0] = tile[0];
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    shift(&gpu, &mut gpu.zeros(4)?)
}
