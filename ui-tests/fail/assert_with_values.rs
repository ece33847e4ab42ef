use vitric::kernel;

#[kernel]
fn positive(x: &[f32]) {
    for i in 0..x.len() {
        assert!(x[i] > 0.0, "element {i} is not positive");
    }
}

fn main() {}
