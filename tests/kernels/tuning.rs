//! The passes that form groups by themselves: each gives `cpu`'s values at awkward sizes, and does fire.

use vitric::glam::{IVec2, Vec2};
use vitric::{Error, Kernel, device, kernel};

use crate::compare::{assert_returns, assert_same, assert_writes_as_cpu};
use crate::harness::{Random, each_backend};

/// Small whole numbers, whose sums are exact in any order.
fn numbers<T: From<u8>>(len: usize) -> Vec<T> {
    let mut random = Random(len as u64);
    (0..len)
        .map(|_| T::from(1 + random.bits() as u8 % 9))
        .collect()
}

#[track_caller]
fn assert_notes(kernel: &Kernel, part: &str) {
    assert!(
        kernel
            .tasks()
            .iter()
            .flat_map(|task| task.notes())
            .any(|(_, note)| note.contains(part)),
        "{kernel}"
    );
}

#[kernel]
fn product(rows: usize, columns: usize, both: &[f32], c: &mut [f32]) {
    let depth = both.len() / (rows + columns);
    let (a, b) = both.split_at(rows * depth);
    for i in 0..rows {
        for j in 0..columns {
            for k in 0..depth {
                c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
            }
        }
    }
}

#[kernel]
fn shortest(n: usize, a: &[u16], out: &mut [u32]) {
    for cell in 0..n * n {
        let (from, to) = (cell / n, cell % n);
        let direct = u32::from(a[cell]) + 5;
        out[cell] = (0..n)
            .filter(|&via| via != from)
            .map(|via| u32::from(a[from * n + via] + a[to * n + via]))
            .fold(direct, u32::min);
    }
}

#[test]
fn products_are_tiled_in_two_dimensions() {
    for (rows, depth, columns) in [(3, 40, 70), (64, 32, 64), (70, 37, 131), (1030, 33, 513)] {
        let (tiled, plain) = (
            |gpu: &_, a: &_, c: &mut _| product(gpu, rows, columns, a, c),
            |a: &_, c: &mut _| product::cpu(rows, columns, a, c),
        );
        assert_writes_as_cpu(
            tiled,
            plain,
            &numbers((rows + columns) * depth),
            rows * columns,
        );
    }
    assert_writes_as_cpu(
        |gpu, a, out| shortest(gpu, 67, a, out),
        |a, out| shortest::cpu(67, a, out),
        &numbers(67 * 67),
        67 * 67,
    );
    assert_notes(product::KERNEL, "64 x 64 iterations");
    assert_notes(shortest::KERNEL, "stages");
}

#[device]
fn pull(from: IVec2, to: IVec2) -> IVec2 {
    (to - from).clamp(IVec2::splat(-2), IVec2::splat(3))
}

#[kernel]
fn all_pairs(points: &[IVec2], out: &mut [IVec2]) {
    let mut meetings = 0;
    for i in 0..points.len() {
        let (here, mut sum) = (points[i], IVec2::ZERO);
        for j in 0..points.len() {
            if i == j {
                continue;
            }
            sum = sum / 2 + pull(here, points[j]);
            meetings += i32::from(here == points[j]);
        }
        out[i] = sum + here;
    }
    out[0].x = meetings;
}

#[test]
fn what_all_iterations_read_is_staged() {
    for len in [5, 64, 513, 700] {
        let points = Vec::from_iter(numbers(2 * len).chunks(2).map(IVec2::from_slice));
        assert_writes_as_cpu(all_pairs, all_pairs::cpu, &points, len);
    }
    assert_notes(all_pairs::KERNEL, "stages `points[..]`");
}

#[kernel]
fn rotate(width: usize, a: &[u8], out: &mut [f32]) {
    let height = a.len() / width;
    for y in 0..height {
        for x in 0..width {
            out[x * height + (height - 1 - y)] = f32::from(a[y * width + x]) + x as f32;
        }
    }
}

#[test]
fn a_turn_passes_through_a_tile() {
    for (width, height) in [(3, 5), (32, 64), (45, 131)] {
        assert_writes_as_cpu(
            |gpu, a, out| rotate(gpu, width, a, out),
            |a, out| rotate::cpu(width, a, out),
            &numbers(width * height),
            width * height,
        );
    }
    assert_notes(rotate::KERNEL, "different axes");
}

#[kernel]
fn row_sums(a: &[f32], out: &mut [Vec2]) {
    let width = a.len() / out.len();
    for (row, out) in a.chunks_exact(width).zip(out) {
        *out = Vec2::new(0.5, row[0]);
        for &x in row {
            *out += Vec2::new(x, 1.0);
        }
    }
}

#[kernel]
fn column_peaks(a: &[i32], out: &mut [i32]) {
    let width = out.len();
    for x in 0..width {
        out[x] = (0..a.len() / width)
            .map(|y| a[y * width + x] * (y % 77) as i32)
            .max()
            .unwrap_or(-1);
    }
}

#[kernel]
fn centre(width: usize, a: &[i32], out: &mut [i32]) {
    for row in 0..a.len() / width {
        let mean = a[row * width..][..width].iter().sum::<i32>() / width as i32;
        for x in 0..width {
            out[row * width + x] = a[row * width + x] - mean + 100 / mean;
        }
    }
}

#[test]
fn inner_reductions_are_shared_among_threads() {
    for (rows, width) in [(50, 3), (301, 8), (77, 70), (9, 1500), (3, 70_001)] {
        let (floats, a) = (numbers(rows * width), numbers(rows * width));
        let (mut sums, mut peaks, mut centred) =
            (vec![Vec2::ZERO; rows], vec![0; rows], vec![0; a.len()]);
        row_sums::cpu(&floats, &mut sums);
        column_peaks::cpu(&a, &mut peaks);
        centre::cpu(width, &a, &mut centred);
        each_backend(|gpu| {
            let (a, mut found) = (
                gpu.upload(&a)?,
                (gpu.zeros(rows)?, gpu.zeros(rows)?, gpu.zeros(a.len())?),
            );
            row_sums(gpu, &gpu.upload(&floats)?, &mut found.0)?;
            column_peaks(gpu, &a, &mut found.1)?;
            centre(gpu, width, &a, &mut found.2)?;
            assert_same(&found.0.to_vec()?, &sums);
            assert_same(&found.1.to_vec()?, &peaks);
            assert_same(&found.2.to_vec()?, &centred);
            Ok(())
        });
    }
    assert_notes(row_sums::KERNEL, "threads share");
    assert_notes(row_sums::KERNEL, "parts of the inner loop");
    assert_notes(column_peaks::KERNEL, "parts of the inner loop");
    assert_notes(centre::KERNEL, "threads share");
}

#[kernel]
fn sparse_rows(starts: &[u32], picks: &[u32], x: &[u32], y: &mut [u32]) -> u32 {
    let mut total = 0;
    for row in 0..y.len() {
        y[row] = (starts[row]..starts[row + 1])
            .map(|k| x[picks[k as usize] as usize])
            .sum();
        total += y[row];
    }
    total
}

#[test]
fn rows_of_any_length_share_their_threads_and_still_panic() {
    let starts = Vec::from_iter((0..200u32).map(|row| row * row / 4 + row % 2 * (row / 4)));
    let (mut picks, x, mut right) = (
        numbers::<u32>(starts[199] as usize),
        numbers(10),
        vec![0; 199],
    );
    let total = sparse_rows::cpu(&starts, &picks, &x, &mut right);
    let sound = picks.clone();
    picks[5000] = 10;
    each_backend(|gpu| {
        let (starts, x, mut y) = (gpu.upload(&starts)?, gpu.upload(&x)?, gpu.zeros(199)?);
        assert_eq!(
            (
                sparse_rows(gpu, &starts, &gpu.upload(&sound)?, &x, &mut y)?,
                y.to_vec()?
            ),
            (total, right.clone())
        );
        assert!(matches!(
            sparse_rows(gpu, &starts, &gpu.upload(&picks)?, &x, &mut y),
            Err(Error::Panic { .. })
        ));
        Ok(())
    });
    assert_notes(sparse_rows::KERNEL, "threads share");
}

#[kernel]
fn tally(a: &[u32], bins: &mut [Vec2]) {
    let mut peaks = [0i32; 7];
    for (i, &x) in a.iter().enumerate() {
        bins[i * x as usize % bins.len()] += Vec2::new(1.0, x as f32);
        peaks[i % 7] = peaks[i % 7].max(x as i32 - 3);
    }
    bins[0].x += peaks[3] as f32;
}

#[test]
fn small_targets_are_updated_in_shared_copies() {
    for (len, bins) in [
        (100, 50),
        (40_000, 3),
        (40_000, 341),
        (40_000, 342),
        (40_000, 1194),
        (40_000, 1195),
    ] {
        assert_writes_as_cpu(tally, tally::cpu, &numbers(len), bins);
    }
    assert_notes(tally::KERNEL, "a copy in shared memory");
}

#[device]
fn plus(a: f32, b: f32) -> f32 {
    a + b
}

#[kernel]
fn through_a_helper(a: &[f32], out: &mut [f32]) {
    for &x in a {
        out[x as usize] = plus(out[x as usize], x);
    }
}

#[test]
fn an_update_may_be_spelt_as_a_call() {
    assert_writes_as_cpu(through_a_helper, through_a_helper::cpu, &numbers(5000), 10);
    assert_notes(through_a_helper::KERNEL, "a copy in shared memory");
}

#[kernel]
fn splat(a: &[u32], grid: &mut [IVec2]) {
    for (i, &x) in a.iter().enumerate() {
        let corner = i * x as usize % 2000;
        for row in 0..2 {
            for column in 0..5 {
                if x as usize != column {
                    grid[corner + row * 40 + column] +=
                        IVec2::new(x as i32, column as i32 - row as i32);
                }
            }
        }
    }
}

#[test]
fn the_rounds_of_a_short_scatter_are_neighbours() {
    for len in [1, 26, 5000] {
        assert_writes_as_cpu(splat, splat::cpu, &numbers(len), 2044);
    }
    each_backend(|gpu| {
        splat(gpu, &gpu.upload(&[9])?, &mut gpu.zeros(44)?)?;
        assert!(
            matches!(gpu.sync(), Err(Error::Panic { message, .. }) if message.ends_with("the index is 44"))
        );
        Ok(())
    });
    assert_notes(splat::KERNEL, "neighbours update neighbours");
}

#[kernel]
fn cross(width: usize, a: &[i32], out: &mut [i32]) {
    for y in 1..a.len() / width - 1 {
        for x in 1..width - 1 {
            let i = y * width + x;
            out[i + 5] += a[i - width] + 10 * a[i - 1] + 100 * a[i + 1] + 1000 * a[i + width];
        }
    }
}

#[test]
fn a_stencil_is_dealt_in_columns_and_reaches_each_cell_once() {
    for (width, height) in [(3, 3), (20, 11), (257, 10), (258, 45), (1000, 83)] {
        assert_writes_as_cpu(
            |gpu, a, out| cross(gpu, width, a, out),
            |a, out| cross::cpu(width, a, out),
            &numbers(width * height),
            width * height + 5,
        );
    }
    assert_notes(cross::KERNEL, "down a column");
}

#[kernel]
fn add_to_first(a: &[u32], out: &mut [u32]) -> u32 {
    let total: u32 = a.iter().sum();
    out[0] += total;
    out[0]
}

#[kernel]
fn by_groups(a: &[u32]) -> u32 {
    let mut total = 0;
    #[groups]
    for x in a {
        total += x;
    }
    total
}

#[test]
fn the_last_group_finishes_the_reductions_once() {
    for len in [0, 1, 1024, 1025, 3_000_000] {
        let a = numbers(len);
        each_backend(|gpu| {
            let total = add_to_first(gpu, &gpu.upload(&a)?, &mut gpu.upload(&[5])?)?;
            assert_eq!(total, 5 + a.iter().sum::<u32>());
            assert!(matches!(
                add_to_first(gpu, &gpu.upload(&a)?, &mut gpu.zeros(0)?),
                Err(Error::Panic { .. })
            ));
            Ok(())
        });
    }
    for rows in [2048, 2049] {
        let a = numbers(rows);
        assert_returns(
            by_groups,
            &[(&a[..], a.iter().sum()), (&a[..9], a[..9].iter().sum())],
        );
    }
    assert_notes(add_to_first::KERNEL, "the next task's work");
}
