//! The peer: saxpy and sum as a GPU programmer would write them, for lengths that are powers of two.

use anyhow::{Context, Result};

use super::gl::Gl;
use super::measure::{Measurement, Problem, SCALE, TREE_SUM_ERROR, time};

/// Four floats for each of a group's 256 invocations.
const ELEMENTS_IN_GROUP: usize = 1024;

/// Runs on a grid of groups, because an axis may end at 65,535.
const SAXPY: &str = "
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 1) restrict buffer Y { vec4 y[]; };

void main() {
    uint i = gl_WorkGroupID.y * gl_NumWorkGroups.x * 256u + gl_GlobalInvocationID.x;
    y[i] += SCALE * x[i];
}";

/// One dispatch: each group leaves a partial sum, and the last to finish adds them up.
const SUM: &str = "
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 1) restrict coherent buffer Scratch { uint finished; float partial[]; };
layout(std430, binding = 2) restrict writeonly buffer Out { float total; };
shared float tree[256];
shared bool is_last;

// Leaves the sum of the group's values in tree[0], for lane 0.
void reduce(uint lane, float value) {
    tree[lane] = value;
    for (uint width = 128u; width > 0u; width >>= 1) {
        barrier();
        if (lane < width) tree[lane] += tree[lane + width];
    }
}

void main() {
    uint lane = gl_LocalInvocationIndex;
    vec4 four = vec4(0.0);
    for (uint i = gl_GlobalInvocationID.x; i < VECTORS; i += GROUPS * 256u) four += x[i];
    reduce(lane, (four.x + four.y) + (four.z + four.w));
    if (lane == 0u) {
        partial[gl_WorkGroupID.x] = tree[0];
        memoryBarrierBuffer();
        is_last = atomicAdd(finished, 1u) == GROUPS - 1u;
    }
    barrier();
    if (is_last) {
        float some = 0.0;
        for (uint i = lane; i < GROUPS; i += 256u) some += partial[i];
        reduce(lane, some);
        if (lane == 0u) {
            total = tree[0];
            finished = 0u;
        }
    }
}";

/// Measures saxpy, sum, and sum with its read-back, on the renderer whose name `device` contains.
pub fn measure(device: &str, problem: &Problem) -> Result<[Measurement; 3]> {
    // A thread has one current context, so this one gets a thread of its own.
    std::thread::scope(|scope| scope.spawn(|| measure_on(&Gl::open(device)?, problem)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        .context("the tuned shaders failed")
}

fn measure_on(gl: &Gl, problem: &Problem) -> Result<[Measurement; 3]> {
    let len = problem.x.len();
    assert!(len.is_power_of_two() && len >= ELEMENTS_IN_GROUP && problem.y.len() == len);
    let groups = (len / ELEMENTS_IN_GROUP) as u32;
    let saxpy_grid = [groups.min(1 << 15), groups.div_ceil(1 << 15)];
    let sum_groups = (groups / 16).clamp(1, 2048);
    let head = format!(
        "#version 430\nconst float SCALE = {SCALE:e};\nconst uint VECTORS = {}u, GROUPS = {sum_groups}u;",
        len / 4
    );
    let (saxpy, sum) = (gl.program(&(head.clone() + SAXPY))?, gl.program(&(head + SUM))?);
    let (x, y, out) = (gl.upload(&problem.x)?, gl.upload(&problem.y)?, gl.upload(&[0.0])?);
    let scratch = gl.upload(&vec![0.0; 1 + sum_groups as usize])?;
    let (staging, small_staging) = (gl.staging(len)?, gl.staging(1)?);
    let launch = |groups| -> Result<()> {
        // SAFETY: the grids and buffers above are sized from `len`, which the groups divide exactly.
        unsafe { gl.dispatch(groups) };
        Ok(())
    };
    let wait = || gl.finish();

    gl.bind(saxpy, &[x, y]);
    launch(saxpy_grid)?;
    let saxpy = Measurement {
        error: problem.check_saxpy(&gl.read(y, staging, len))?,
        milliseconds: time(|| launch(saxpy_grid), wait)?,
    };

    gl.bind(sum, &[x, scratch, out]);
    let total = || gl.read(out, small_staging, 1)[0];
    let sum_and_read = || launch([sum_groups, 1]).map(|()| total());
    let left = Measurement {
        milliseconds: time(|| launch([sum_groups, 1]), wait)?,
        error: problem.check_sum(total(), TREE_SUM_ERROR)?,
    };
    let returned =
        Measurement { milliseconds: time(sum_and_read, wait)?, error: problem.check_sum(total(), TREE_SUM_ERROR)? };
    Ok([saxpy, left, returned])
}
