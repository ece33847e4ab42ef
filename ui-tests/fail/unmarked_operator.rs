use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Money(i32);

impl std::ops::Neg for Money {
    type Output = Money;

    fn neg(self) -> Money {
        Money(-self.0)
    }
}

#[kernel]
fn debt(money: Money) -> Money {
    -money
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    debt(&gpu, Money(1))?;
    Ok(())
}
