use vitric::grid::{Colour, Field};

#[vitric::kernel]
fn smooth(u: &mut Field<f32, 2>) {
    for c in u.grid().cells_of(Colour::Red) {
        u[c] = 0.5 * u[c + [1, 1]];
    }
}

fn main() {}
