use vitric::kernel;

#[kernel]
fn compact(x: &[u32], y: &mut [u32]) {
    for (y, x) in y.iter_mut().zip(x.iter().filter(|x| **x > 0)) {
        *y = *x;
    }
}

fn main() {}
