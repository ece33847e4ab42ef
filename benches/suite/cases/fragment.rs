//! Kernels on a fragment back end, beside fragment shaders that were written for one size, and MPM at two sizes.

use anyhow::Result;
use vitric::{Backend, Device};

use super::jacobi::{check_jacobi, jacobi, time_jacobi};
use super::saxpy::{A, check_saxpy, saxpy, time_saxpy};
use super::sum::{sum_into, time_sum_into};
use crate::bench::{Bench, Case, Times};
use crate::water::{Water, falling_block};
use crate::{check, clock, random};

const TARGET: Option<f64> = Some(1.25);

pub const CASES: &[Case] = &[
    Case {
        name: "fragment-saxpy",
        kernel: Some(saxpy::KERNEL),
        peer: "drawn",
        target: TARGET,
        run: scaled_sum,
    },
    Case {
        name: "fragment-sum",
        kernel: Some(sum_into::KERNEL),
        peer: "drawn",
        target: TARGET,
        run: total,
    },
    Case {
        name: "fragment-jacobi",
        kernel: Some(jacobi::KERNEL),
        peer: "drawn",
        target: TARGET,
        run: sweep,
    },
    Case {
        name: "fragment-mpm",
        kernel: None,
        peer: "10 x",
        target: TARGET,
        run: growth,
    },
];

/// `Es30` if that was asked for, and else `Gl33`.
fn drawing(bench: &Bench) -> Result<Bench> {
    let backend = if bench.gpu.backend() == Backend::Es30 {
        Backend::Es30
    } else {
        Backend::Gl33
    };
    Ok(Bench {
        gpu: Device::open(backend)?,
        small: bench.small,
    })
}

fn scaled_sum(bench: &Bench) -> Result<Times> {
    let (bench, side) = (drawing(bench)?, bench.size(4096, 256));
    let [x, y] = [1, 2].map(|seed| random::floats(4 * side * side, seed));
    let check = |results: Vec<f32>| check_saxpy(&x, &y, &results);
    let vitric = time_saxpy(&bench, &x, &y)?;
    let peer = bench.peer(|gl| {
        let (x, mut old, mut new) = (
            gl.image(&x, side, 4)?,
            gl.image(&y, side, 4)?,
            gl.image(&y, side, 4)?,
        );
        gl.use_fragment_shader(&format!(
            "void main() {{ result = {A:?} * texelFetch(a, HERE, 0) + texelFetch(b, HERE, 0); }}"
        ))?;
        gl.draw(&[&x, &old], &new, [0, 0]);
        check(gl.pixels(&new)?)?;
        gl.time(|| {
            gl.draw(&[&x, &old], &new, [0, 0]);
            std::mem::swap(&mut old, &mut new);
        })
    })?;
    Ok(Times {
        size: x.len().to_string(),
        vitric,
        peer,
    })
}

fn total(bench: &Bench) -> Result<Times> {
    let (bench, side) = (drawing(bench)?, bench.size(4096, 256));
    let x = random::whole_floats(4 * side * side, 1);
    let total: f32 = x.iter().sum();
    let vitric = time_sum_into(&bench, &x, total)?;
    let peer = bench.peer(|gl| {
        let sides =
            std::iter::successors(Some(side), |side| Some(side / 4).filter(|next| *next > 0));
        let levels = sides
            .map(|side| gl.image(&x[..4 * side * side], side, 4))
            .collect::<Result<Vec<_>>>()?;
        gl.use_fragment_shader(include_str!("fragment_sum.glsl"))?;
        let time = gl.time(|| {
            levels
                .windows(2)
                .for_each(|pair| gl.draw(&[&pair[0]], &pair[1], [0, 0]))
        })?;
        check::equal(
            &[gl.pixels(&levels[levels.len() - 1])?.iter().sum::<f32>()],
            |_| total,
        )?;
        Ok(time)
    })?;
    Ok(Times {
        size: x.len().to_string(),
        vitric,
        peer,
    })
}

fn sweep(bench: &Bench) -> Result<Times> {
    let (bench, side) = (drawing(bench)?, bench.size(8192, 512));
    let u = random::floats(side * side, 1);
    let check = |results: Vec<f32>| check_jacobi(&u, side, &results);
    let vitric = time_jacobi(&bench, &u, side)?;
    // The faster of one cell and four cells to a texel.
    let peer = bench.peer(|gl| {
        [(1, [1, 1]), (4, [0, 1])]
            .into_iter()
            .try_fold(f64::INFINITY, |least, (cells, margin)| {
                let (u, v) = (
                    gl.image(&u, side / cells, cells)?,
                    gl.image(&vec![0.0; u.len()], side / cells, cells)?,
                );
                let constants =
                    format!("#define CELLS {cells}\n#define LAST {}\n", side / cells - 1);
                gl.use_fragment_shader(&(constants + include_str!("fragment_jacobi.glsl")))?;
                let time = gl.time(|| gl.draw(&[&u], &v, margin))?;
                check(gl.pixels(&v)?).map(|()| least.min(time))
            })
    })?;
    Ok(Times {
        size: format!("{side} x {side}"),
        vitric,
        peer,
    })
}

/// A substep of `mpm88`. Its peer is ten times that of a tenth of the particles.
fn growth(bench: &Bench) -> Result<Times> {
    let (bench, few) = (drawing(bench)?, bench.size(8192, 512));
    let (gpu, wait) = (&bench.gpu, || Ok(bench.gpu.sync()?));
    let time = |count| {
        let (mut warming, mut timed) = (
            Water::new(gpu, &falling_block(count))?,
            Water::new(gpu, &falling_block(count))?,
        );
        bench
            .clock()
            .warm_up(|| Ok(warming.advance(gpu, 1)?), wait)?;
        clock::median(bench.size(20, 2), || Ok(timed.advance(gpu, 1)?), wait)
    };
    Ok(Times {
        size: format!("{}, and {few}", 10 * few),
        vitric: time(10 * few)?,
        peer: Some(10.0 * time(few)?),
    })
}
