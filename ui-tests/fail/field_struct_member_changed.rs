use vitric::grid::Field;

#[vitric::device]
struct Plate {
    heat: Field<f32, 2>,
    time: f32,
}

#[vitric::kernel]
fn step(plate: &mut Plate) {
    plate.time += 1.0;
}

fn main() {}
