use vitric::kernel;

#[kernel]
fn count(x: &[u32]) -> u32 {
    let mut calls = 0;
    let mut next = move || {
        calls += 1;
        calls
    };
    next() + x[0]
}

fn main() {}
