use vitric::{Device, Error, device, kernel};

#[device]
#[derive(Default)]
struct World {
    gravity: f32,
}

impl World {
    fn default() -> World {
        World { gravity: 9.8 }
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    for value in x {
        *value = World::default().gravity;
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
