use vitric::kernel;

pub struct Ball {
    mass: f32,
}

impl Ball {
    #[kernel]
    pub fn weight(&self) -> f32 {
        9.81 * self.mass
    }
}

fn main() {}
