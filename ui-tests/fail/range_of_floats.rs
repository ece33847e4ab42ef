use vitric::kernel;

#[kernel]
fn inside(x: f32) -> bool {
    let unit = 0.0..1.0;
    unit.contains(&x)
}

fn main() {}
