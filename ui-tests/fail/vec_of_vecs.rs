use vitric::{Device, Error, kernel};

#[kernel]
fn corner(n: usize) -> f32 {
    let grid = vec![vec![0.0f32; n]; n];
    grid[0][0]
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    corner(&gpu, 2)?;
    Ok(())
}
