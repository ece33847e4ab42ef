//! Loops become parallel tasks, and the code around them serial ones, without changing what a kernel computes.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "kernels loop over indices"
)]

use vitric::glam::{BVec2, IVec2, Vec2, Vec3, vec2, vec3};
use vitric::{device, kernel};

use crate::compare::{
    LENGTHS, assert_returns, assert_same, assert_updates, assert_writes, assert_writes_as_cpu,
};
use crate::harness::each_backend;

fn count_from_one(len: usize) -> Vec<i32> {
    (1..=len as i32).collect()
}

#[test]
fn each_iteration_runs_once_and_none_past_the_end() {
    #[kernel]
    fn saxpy(a: i32, x: &[i32], y: &mut [i32]) {
        for i in 0..x.len() {
            y[i] += a * x[i];
        }
    }
    each_backend(|gpu| {
        for len in LENGTHS {
            let (x, mut y) = (
                gpu.upload(&count_from_one(len))?,
                gpu.upload(&vec![1; len + 5])?,
            );
            saxpy(gpu, 3, &x, &mut y)?;
            let right: Vec<i32> = (1..=len as i32).map(|x| 1 + 3 * x).chain([1; 5]).collect();
            assert_same(&y.to_vec()?, &right);
        }
        Ok(())
    });
}

#[test]
fn values_cross_from_task_to_task() {
    #[kernel]
    fn centre(o: &mut [i32]) -> (i32, i32) {
        let first = o[0];
        let mut sum = 0;
        for i in 0..o.len() {
            sum += o[i];
        }
        let (mean, before) = (sum / o.len() as i32, sum);
        sum = first;
        for i in 0..o.len() {
            o[i] = (o[i] - mean) * first;
            sum += o[i].abs();
        }
        o[0] += before;
        for i in 1..o.len() {
            o[i] += sum;
        }
        (first, sum)
    }
    each_backend(|gpu| {
        let mut o = gpu.upload(&[2, 4, 9])?;
        assert_eq!(centre(gpu, &mut o)?, (2, 18));
        assert_eq!(o.to_vec()?, [9, 16, 26]);
        Ok(())
    });
}

#[test]
fn bounds_may_be_known_only_on_the_device() {
    #[kernel]
    fn mark(a: &[i32], o: &mut [i32]) {
        let mut positive = 0;
        for i in 0..a.len() {
            if a[i] > 0 {
                positive += 1;
            }
        }
        for i in a[0] as usize..positive {
            o[i] = 1;
        }
    }
    each_backend(|gpu| {
        for (start, ones) in [(0, 0), (0, 1), (3, 1029), (700, 10)] {
            let (a, mut o) = (
                gpu.upload(&[vec![start], vec![1; ones]].concat())?,
                gpu.zeros(1100)?,
            );
            mark(gpu, &a, &mut o)?;
            let marked = start as usize..ones + usize::from(start > 0);
            assert_same(
                &o.to_vec()?,
                &Vec::from_iter((0..1100).map(|i| i32::from(marked.contains(&i)))),
            );
        }
        Ok(())
    });
}

#[test]
fn a_bound_is_read_before_the_loop_overwrites_it() {
    #[kernel]
    fn clear(o: &mut [u32]) {
        for i in 0..o[0] as usize {
            o[i] = 0;
        }
    }
    assert_updates(clear, &[5000; 5001], &[vec![0; 5000], vec![5000]].concat());
}

#[test]
fn loops_run_under_conditions_of_the_host_and_of_the_device() {
    #[kernel]
    fn branch(negate: bool, o: &mut [i32]) -> i32 {
        let mut taken = 0;
        if negate {
            for i in 0..o.len() {
                o[i] = -o[i];
            }
            taken = 10;
        }
        if o[0] > 0 {
            for i in 0..o.len() {
                o[i] -= 5;
            }
            taken += 1;
        } else if o[1] > 0 {
            for i in 0..o.len() {
                taken += o[i];
            }
        }
        taken
    }
    each_backend(|gpu| {
        for (negate, before, taken, after) in [
            (false, [1, 9], 1, [-4, 4]),
            (true, [-1, 9], 11, [-4, -14]),
            (true, [1, -9], 18, [-1, 9]),
            (false, [-1, -9], 0, [-1, -9]),
        ] {
            let mut o = gpu.upload(&before)?;
            assert_eq!(branch(gpu, negate, &mut o)?, taken);
            assert_eq!(o.to_vec()?, after);
        }
        Ok(())
    });
}

#[test]
fn a_while_on_arguments_repeats_a_parallel_loop() {
    #[kernel]
    fn scan(o: &mut [i32], old: &mut [i32]) {
        let mut reach = 1;
        while reach < o.len() {
            for i in 0..o.len() {
                old[i] = o[i];
            }
            for i in reach..o.len() {
                o[i] += old[i - reach];
            }
            reach *= 2;
        }
    }
    each_backend(|gpu| {
        for len in [0, 1, 1025] {
            let (mut o, mut old) = (gpu.upload(&vec![1; len])?, gpu.zeros(len)?);
            scan(gpu, &mut o, &mut old)?;
            assert_eq!(o.to_vec()?, count_from_one(len));
        }
        Ok(())
    });
}

#[test]
fn a_while_on_a_reduction_repeats_a_parallel_loop() {
    #[kernel]
    fn shrink(o: &mut [u32]) -> u32 {
        let (mut largest, mut rounds) = (o[0], 0);
        while largest > 3 {
            largest = 0;
            for i in 0..o.len() {
                o[i] /= 2;
                largest = largest.max(o[i]);
            }
            rounds += 1;
        }
        rounds
    }
    each_backend(|gpu| {
        for (before, rounds, after) in [
            ([4, 100, 40], 5, [0, 3, 1]),
            ([3, 100, 40], 0, [3, 100, 40]),
        ] {
            let mut o = gpu.upload(&before)?;
            assert_eq!(shrink(gpu, &mut o)?, rounds);
            assert_eq!(o.to_vec()?, after);
        }
        Ok(())
    });
}

#[test]
fn a_serial_for_around_parallel_loops_may_continue_and_break() {
    #[kernel]
    fn rounds(a: &[i32], o: &mut [i32]) {
        let mut total = 0;
        #[serial]
        for round in 0..a[0] {
            if round == 1 {
                continue;
            }
            for i in 0..o.len() {
                o[i] = 10 * o[i] + round + i as i32;
                total += o[i];
            }
            if total > a[1] {
                break;
            }
        }
        o[0] = total;
    }
    assert_writes(rounds, &[9, 100], &[173, 134]);
    assert_writes(rounds, &[3, 100], &[16, 13]);
}

#[test]
fn helpers_bring_their_loops_and_run_them_in_order_inside_another() {
    #[device]
    fn dot(x: &[i32], y: &[i32]) -> i32 {
        let mut sum = 0;
        for i in 0..x.len() {
            sum += x[i] * y[i];
        }
        sum
    }
    #[device]
    fn fill(o: &mut [i32], value: i32) {
        if value < 0 {
            return;
        }
        for i in 0..o.len() {
            o[i] = value;
        }
    }
    #[kernel]
    fn compose(a: &[i32], o: &mut [i32]) {
        fill(o, dot(a, a) - dot(&a[1..], a));
        fill(&mut o[2..], 1);
        fill(o, -a[0]);
        if a[0] > 5 && dot(o, a) > 0 {
            o[0] = 0;
        }
        for i in 0..a.len() {
            o[i] += dot(&a[..i], a);
        }
    }
    assert_writes(compose, &[1, 2, 3], &[6, 7, 6, 1]);
}

#[test]
fn a_stencil_covers_the_inside_of_a_row_major_grid() {
    #[kernel]
    fn laplace(w: usize, h: usize, a: &[i32], o: &mut [i32]) {
        for r in 1..h - 1 {
            for c in 1..w - 1 {
                let at = r * w + c;
                o[at] = a[at - 1] + a[at + 1] + a[(r - 1) * w + c] + a[c + w * (r + 1)] - 4 * a[at];
            }
        }
    }
    let squares: Vec<i32> = (0..131 * 9).map(|n| n * n).collect();
    for (w, h) in [(131, 9), (3, 393)] {
        assert_writes_as_cpu(
            |gpu, a, o| laplace(gpu, w, h, a, o),
            |a, o| laplace::cpu(w, h, a, o),
            &squares,
            w * h,
        );
    }
}

#[test]
fn grids_may_be_indexed_with_u32_and_i32() {
    #[kernel]
    fn label(w: u32, size: IVec2, o: &mut [i32]) {
        for y in 0..2 {
            for x in 0..w {
                o[(y * w + x) as usize] = (10 * y + x) as i32;
            }
        }
        for y in 0..size.y {
            for x in 0..size.x {
                o[(x + size.x * y) as usize] += 100 * (x - y);
            }
        }
    }
    assert_updates(
        |gpu, o| label(gpu, 3, IVec2::new(2, 3), o),
        &[7; 7],
        &[0, 101, -98, 10, -189, -88, 7],
    );
}

#[test]
fn a_nest_of_three_loops_covers_a_volume() {
    #[kernel]
    fn label(nx: usize, ny: usize, nz: usize, o: &mut [u32]) {
        for z in 0..nz {
            for y in 0..ny {
                for x in 0..nx {
                    o[(z * ny + y) * nx + x] = (10_000 * z + 100 * y + x) as u32;
                }
            }
        }
        for z in 0..nz {
            let plane = z * nx * ny;
            for y in 0..ny {
                for x in 0..nx {
                    o[plane + y * nx + x] += 1;
                }
            }
        }
    }
    let right: Vec<u32> = (0..13 * 7 * 5)
        .map(|n| n / 91 * 10_000 + n / 13 % 7 * 100 + n % 13 + 1)
        .collect();
    assert_updates(|gpu, o| label(gpu, 13, 7, 5, o), &[0; 13 * 7 * 5], &right);
}

#[test]
fn a_transpose_writes_by_columns() {
    #[kernel]
    fn transpose(w: usize, a: &[i32], o: &mut [i32]) {
        let h = a.len() / w;
        for r in 0..h {
            for c in 0..w {
                o[c * h + r] = a[r * w + c];
            }
        }
    }
    assert_writes(
        |gpu, a, o| transpose(gpu, 3, a, o),
        &[1, 2, 3, 4, 5, 6],
        &[1, 4, 2, 5, 3, 6],
    );
}

#[test]
fn inner_loops_keep_their_order() {
    #[kernel]
    fn running_rows(w: usize, o: &mut [i32]) {
        for r in 0..o.len() / w {
            for c in 1..w {
                o[r * w + c] += o[r * w + c - 1];
            }
        }
    }
    assert_updates(
        |gpu, o| running_rows(gpu, 300, o),
        &[1; 900],
        &count_from_one(300).repeat(3),
    );
}

#[test]
fn a_matrix_product_accumulates_in_its_own_element() {
    #[kernel]
    fn square(n: usize, a: &[i32], o: &mut [i32]) {
        for r in 0..n {
            for k in 0..n {
                for c in 0..n {
                    o[r * n + c] += a[r * n + k] * a[k * n + c];
                }
            }
        }
    }
    assert_writes(
        |gpu, a, o| square(gpu, 2, a, o),
        &[1, 2, 3, 4],
        &[7, 10, 15, 22],
    );
}

#[test]
fn strided_offset_and_mirrored_elements_are_an_iterations_own() {
    #[kernel]
    fn shuffle(a: &[i32], o: &mut [i32]) {
        let n = o.len();
        for i in 0..a.len() {
            o[2 * i] = a[i];
            o[i * 2 + 1] = -o[2 * i];
        }
        for i in (0..n - 1).step_by(3) {
            o[i + 1] += 10 * o[i];
        }
        for i in 0..a.len() {
            o[n - 1 - i] += 100 * a[i];
        }
    }
    assert_writes(shuffle, &[1, 2, 3], &[1, 9, 2, -2, 283, 197, 100]);
}

#[test]
fn a_loop_writes_one_field_while_it_reads_another_of_every_element() {
    #[device(pod)]
    #[derive(Debug)]
    struct Particle {
        at: Vec2,
        neighbours: u32,
    }
    #[kernel]
    fn count(p: &mut [Particle]) {
        for i in 0..p.len() {
            p[i].neighbours = 0;
            for j in 0..p.len() {
                let other = p[j];
                if j != i && (other.at.x - p[i].at.x).abs() < 1.5 {
                    p[i].neighbours += 1;
                }
            }
        }
        for i in 0..p.len() {
            p[i].at.y = p[(i + 1) % p.len()].at.x;
        }
    }
    let before = Vec::from_iter((0..200).map(|i| Particle {
        at: vec2(i as f32, -1.0),
        neighbours: 9,
    }));
    let after = (0..200).map(|i| Particle {
        at: vec2(i as f32, ((i + 1) % 200) as f32),
        neighbours: if i == 0 || i == 199 { 1 } else { 2 },
    });
    assert_updates(count, &before, &Vec::from_iter(after));
}

#[test]
fn many_iterations_may_set_a_flag_to_one_value() {
    #[kernel]
    fn flag(a: &[u32], o: &mut [u32]) {
        let (mut any_odd, mut all_small) = (false, true);
        for i in 0..a.len() {
            if a[i] % 2 == 1 {
                any_odd = true;
            }
            if a[i] > 100 {
                all_small = false;
            }
            o[a[i] as usize % 4] = 7;
        }
        o[4] = any_odd as u32;
        o[5] = all_small as u32;
    }
    assert_writes(
        flag,
        &[vec![2; 2000], vec![3]].concat(),
        &[0, 0, 7, 7, 1, 1],
    );
    assert_writes(flag, &[200, 4], &[7, 0, 0, 0, 0, 0]);
}

#[test]
fn arrays_outside_a_loop_are_filled_read_and_updated_by_it() {
    #[kernel]
    fn tables(a: &[u32]) -> ([u32; 4], [u32; 3]) {
        let mut squares = [0; 4];
        for j in 0..4 {
            squares[j] = a[j] * a[j];
        }
        squares[0] += 100;
        let mut sums = [1, 2, 3];
        for i in 0..a.len() {
            sums[i % 3] += squares[a[i] as usize];
        }
        (squares, sums)
    }
    assert_returns(tables, &[(&[3, 2, 1, 0, 2], ([109, 4, 1, 0], [110, 4, 7]))]);
}

#[test]
fn a_serial_loop_may_depend_on_earlier_iterations() {
    #[kernel]
    fn compact(o: &mut [i32]) -> (usize, i32) {
        for i in 0..o.len() {
            o[i] -= 2;
        }
        let (mut kept, mut last) = (0, -1);
        #[serial]
        for i in 0..o.len() {
            if o[i] > 50 {
                break;
            } else if o[i] > 0 {
                o[kept] = o[i];
                kept += 1;
                last = i as i32;
            }
        }
        #[serial]
        for i in (1..kept).rev() {
            o[i - 1] += o[i];
        }
        for i in kept..o.len() {
            o[i] = 0;
        }
        (kept, last)
    }
    each_backend(|gpu| {
        let mut o = gpu.upload(&[1, 5, 2, 6, 7, 99, 8])?;
        assert_eq!(compact(gpu, &mut o)?, (3, 4));
        assert_eq!(o.to_vec()?, [12, 9, 5, 0, 0, 0, 0]);
        Ok(())
    });
}

#[test]
fn an_independent_loop_stores_through_computed_indices() {
    #[kernel]
    fn invert(p: &[u32], o: &mut [u32]) {
        #[independent]
        for i in 0..p.len() {
            o[p[i] as usize] = i as u32;
            o[p[i] as usize] *= 2;
        }
    }
    let permutation: Vec<u32> = (0..1031).map(|i| i * 7 % 1031).collect();
    assert_writes_as_cpu(invert, invert::cpu, &permutation, 1031);
}

#[test]
fn a_view_has_its_own_start_and_length() {
    #[kernel]
    fn stamp(a: &[Vec3], o: &mut [Vec3]) -> usize {
        for i in 0..o.len() {
            o[i] = a[a.len() - 1 - i] + i as f32;
        }
        a.len()
    }
    let input: Vec<Vec3> = (0..300).map(|i| vec3(i as f32, 0.5, -2.0)).collect();
    each_backend(|gpu| {
        let a = gpu.upload(&input)?;
        for (from, to) in [(1..4, 2..5), (7..300, 1..130), (300..300, 300..300)] {
            let (mut o, mut right) = (gpu.upload(&[Vec3::ONE; 300])?, [Vec3::ONE; 300]);
            stamp::cpu(&input[from.clone()], &mut right[to.clone()]);
            assert_eq!(
                stamp(gpu, a.slice(from.clone())?, o.slice_mut(to)?)?,
                from.len()
            );
            assert_same(&o.to_vec()?, &right);
        }
        Ok(())
    });
}

#[test]
fn structs_arrays_tuples_and_bools_are_arguments_and_results() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Settings {
        flip: bool,
        shift: Vec3,
        skip: usize,
        limits: (i32, [f32; 2]),
    }
    #[kernel]
    fn apply(
        mut settings: Settings,
        gains: [f32; 3],
        (on, bias): (bool, f32),
        o: &mut [f32],
    ) -> (Settings, BVec2) {
        settings.skip += 1;
        for i in settings.skip..o.len() {
            let x = o[i] * gains[i] + settings.shift.z + if on { bias } else { 0.0 };
            o[i] = if settings.flip { -x } else { x }.max(settings.limits.1[0]);
        }
        settings.limits.0 -= o[1] as i32;
        settings.flip = o[2] > 0.0;
        (settings, BVec2::new(on, settings.flip))
    }
    each_backend(|gpu| {
        let settings = Settings {
            flip: true,
            shift: vec3(1.0, 2.0, 3.0),
            skip: 0,
            limits: (-1, [-20.0, 0.5]),
        };
        let mut o = gpu.upload(&[1.0, 2.0, 3.0])?;
        let right = Settings {
            flip: false,
            skip: 1,
            limits: (10, [-20.0, 0.5]),
            ..settings
        };
        assert_eq!(
            apply(gpu, settings, [0.0, 4.0, 8.0], (true, 0.5), &mut o)?,
            (right, BVec2::new(true, false))
        );
        assert_eq!(o.to_vec()?, [1.0, -11.5, -20.0]);
        Ok(())
    });
}

#[test]
fn a_kernel_needs_neither_buffers_nor_loops() {
    #[kernel]
    fn gcd(mut x: u32, mut y: u32, _unused: f32) -> u32 {
        while y != 0 {
            let rest = x % y;
            x = y;
            y = rest;
        }
        x
    }
    each_backend(|gpu| {
        assert_eq!([gcd(gpu, 84, 36, 0.0)?, gcd(gpu, 5, 0, 0.0)?], [12, 5]);
        Ok(())
    });
}

#[test]
fn queued_calls_keep_their_own_arguments_and_their_order() {
    #[kernel]
    fn append(digit: u32, o: &mut [u32]) {
        let shifted = 10 * o[0];
        for i in 0..o.len() {
            o[i] = shifted + digit;
        }
    }
    assert_updates(
        |gpu, o| (1..=9).try_for_each(|digit| append(gpu, digit, o)),
        &[0; 600],
        &[123_456_789; 600],
    );
}

#[test]
fn a_short_inner_loop_reads_an_array_that_an_earlier_task_wrote() {
    #[kernel]
    fn weigh(a: &[u32], o: &mut [u32]) {
        let mut weights = [1; 3];
        weights[a[0] as usize] = 10;
        for i in 0..a.len() {
            let mut sum = 0;
            for k in 0..3 {
                sum += weights[k] * (a[i] + k as u32);
            }
            o[i] = 100 / (sum + 1) + sum;
        }
    }
    assert_writes(weigh, &[2, 0], &[47, 25]);
}
