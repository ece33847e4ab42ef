use vitric::{Device, Error, device, kernel};

#[device(pod)]
struct Link {
    next: usize,
}

#[kernel]
fn first(links: &[Link]) -> usize {
    links[0].next
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let x = gpu.zeros(4)?;
    first(&gpu, &x)?;
    Ok(())
}
