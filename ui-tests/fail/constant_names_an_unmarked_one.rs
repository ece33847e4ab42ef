use vitric::{Device, Error, device, kernel};

const STEP: f32 = 0.5;

#[device]
const RAMP: [f32; 64] = {
    let (mut ramp, mut i) = ([0.0; 64], 1);
    while i < 64 {
        ramp[i] = ramp[i - 1] + STEP;
        i += 1;
    }
    ramp
};

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = RAMP[*value as usize];
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
