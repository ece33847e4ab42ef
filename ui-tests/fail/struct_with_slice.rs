use vitric::device;

#[device]
pub struct Grid<'a> {
    pub cells: &'a [f32],
}

fn main() {}
