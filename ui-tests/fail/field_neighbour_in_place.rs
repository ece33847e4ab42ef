use vitric::grid::Field;

#[vitric::kernel]
fn smooth(u: &mut Field<f32, 2>) {
    for c in u.cells() {
        u[c] = 0.5 * u[c + [1, 0]];
    }
}

fn main() {}
