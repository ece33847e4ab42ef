use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Angle(u32);

impl PartialEq for Angle {
    fn eq(&self, other: &Angle) -> bool {
        self.0 % 360 == other.0 % 360
    }
}

#[kernel]
fn same(a: Angle, b: Angle) -> bool {
    a == b
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    same(&gpu, Angle(1), Angle(361))?;
    Ok(())
}
