use vitric::{Device, Error, device, kernel};

#[device]
mod ranks {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Rank(pub u32);

    impl Rank {
        #[allow(dead_code)]
        pub fn min(self, _: Rank) -> Rank {
            Rank(7)
        }
    }
}

#[kernel]
fn apply(x: &mut [f32]) {
    x[0] = std::cmp::min(ranks::Rank(1), ranks::Rank(2)).0 as f32;
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    apply(&gpu, &mut x)
}
