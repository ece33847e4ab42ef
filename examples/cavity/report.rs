//! What is saved of a flow: its profiles, its stream function and a picture.

use vitric::grid::{Axis, FaceField, Field, Grid, VertexField};
use vitric::{Device, Error};

const PIXELS: usize = 400;
/// The stream function on each line that is drawn. The positive ones lie in the corners' eddies.
const STREAMLINES: [f32; 14] = [
    -0.115, -0.1, -0.085, -0.07, -0.055, -0.04, -0.025, -0.01, -2e-3, 1e-5, 1e-4, 5e-4, 1.2e-3,
    2.2e-3,
];

/// A CSV file of u on the vertical centre line and v on the horizontal one, at both walls and at every cell.
pub fn centre_lines(u: &FaceField<f32, 2>) -> String {
    let size = u.grid().size()[0];
    let centres = (0..size).map(|cell| (cell as f32 + 0.5) / size as f32);
    let rows = [0.0].into_iter().chain(centres).chain([1.0]).map(|at| {
        format!(
            "{at:.6},{:.5},{:.5}\n",
            u.sample(Axis::X, [0.5, at]),
            u.sample(Axis::Y, [at, 0.5])
        )
    });
    String::from("position,u,v\n") + &String::from_iter(rows)
}

/// How much flows between the floor and each vertex.
pub fn stream_function(gpu: &Device, u: &FaceField<f32, 2>) -> Result<VertexField<f32, 2>, Error> {
    let grid = u.grid();
    let mut stream = VertexField::new(gpu, grid)?;
    for c in grid.cells() {
        stream[c.low_vertex() + Axis::Y] =
            stream[c.low_vertex()] + u[c.low_face(Axis::X)] * grid.spacing(Axis::Y);
    }
    Ok(stream)
}

/// The speed at each pixel, with streamlines laid over it.
pub fn picture(
    gpu: &Device,
    u: &FaceField<f32, 2>,
    stream: &VertexField<f32, 2>,
) -> Result<Field<f32, 2>, Error> {
    Field::from_fn(
        gpu,
        Grid::new([PIXELS; 2]).spanning([0.0; 2], [1.0; 2]),
        |at| {
            let (speed, stream) = (
                u.sample(Axis::X, at).hypot(u.sample(Axis::Y, at)),
                stream.sample(at),
            );
            let gap = STREAMLINES
                .iter()
                .map(|line| (stream - line).abs())
                .fold(f32::INFINITY, f32::min);
            // The stream function's slope is the speed.
            let ink = (1.0 - gap / speed * PIXELS as f32).max(0.0);
            speed.sqrt() + 0.7 * ink * (1.0 - speed.sqrt())
        },
    )
}
