use vitric::grid::{Axis, PagedField};

#[vitric::kernel]
fn grow(u: &mut PagedField<f32, 2>) {
    for c in u.cells() {
        if !u.is_active(c - Axis::X) {
            u.activate(c + Axis::X);
        }
    }
}

fn main() {}
