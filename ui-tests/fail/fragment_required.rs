use vitric::{fetch_add, kernel};

#[kernel(require(fragment))]
fn take_numbers(next: &mut [u32], out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = fetch_add(&mut next[0], 1);
    }
}

fn main() {}
