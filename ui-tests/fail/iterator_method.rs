use vitric::kernel;

#[kernel]
fn last_positive(x: &[i32]) -> Option<i32> {
    x.iter().copied().rfind(|x| *x > 0)
}

fn main() {}
