use vitric::grid::{Axis, FaceField};

#[vitric::kernel]
fn smear(u: &mut FaceField<f32, 2>) {
    for c in u.grid().cells() {
        let axis = if c.index()[0] % 2 == 0 { Axis::X } else { Axis::Y };
        u[c.low_face(Axis::X)] = u[c.high_face(axis)];
    }
}

fn main() {}
