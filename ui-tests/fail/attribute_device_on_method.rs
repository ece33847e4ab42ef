use vitric::device;

#[device(pod)]
pub struct Ball {
    mass: f32,
}

impl Ball {
    #[device]
    pub fn weight(self) -> f32 {
        9.81 * self.mass
    }
}

fn main() {}
