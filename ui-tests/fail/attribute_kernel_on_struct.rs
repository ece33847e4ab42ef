use vitric::kernel;

#[kernel]
pub struct Ball {
    pub mass: f32,
}

fn main() {}
