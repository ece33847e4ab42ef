use vitric::device;

#[device(pod)]
pub struct Ball {
    mass: f32,
}

#[device]
impl Ball {
    pub fn weight(self) -> f32 {
        9.81 * self.mass
    }
}

fn main() {}
