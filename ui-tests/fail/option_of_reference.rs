use vitric::kernel;

#[kernel]
fn first(x: &[f32]) -> f32 {
    let found = if x.is_empty() { None } else { Some(&x[0]) };
    found.map_or(0.0, |x| *x)
}

fn main() {}
