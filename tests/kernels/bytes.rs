//! Loops over narrow data, which are unrolled, relieved of their checks, and mapped to threads by the word.

use vitric::bytemuck::{self, Pod};
use vitric::{Backend, Device, Error, Kernel, View, device, kernel};

use crate::harness::{Outcome, Random, each_backend};

/// Around the sizes of a run, of an invocation's share and of a group.
const LENGTHS: [usize; 16] = [0, 1, 2, 3, 4, 5, 7, 10, 11, 12, 19, 34, 35, 36, 67, 1061];
/// Widths and heights.
const SIDES: [[usize; 2]; 10] = [
    [1, 1],
    [2, 3],
    [3, 2],
    [5, 4],
    [6, 8],
    [7, 1],
    [9, 6],
    [12, 5],
    [14, 19],
    [37, 9],
];
/// Elements behind a view, which have to stay as they are.
const MARGIN: usize = 5;

fn noise<T: Pod>(len: usize, seed: u64) -> Vec<T> {
    let (mut random, mut items) = (Random(seed), vec![T::zeroed(); len]);
    bytemuck::cast_slice_mut(&mut items).fill_with(|| random.bits() as u8);
    items
}

/// Runs a kernel on views of these lengths at all offsets within a word, and compares the whole destination.
fn compare<A: Pod, B: Pod>(
    gpu: &Device,
    [from_len, to_len]: [usize; 2],
    on_device: impl Fn(&View<A>, &mut View<B>) -> Outcome,
    on_host: impl Fn(&[A], &mut [B]),
) -> Outcome {
    let source = noise::<A>(from_len + 3, 1);
    let from = gpu.upload(&source)?;
    for (a, b, margin) in (0..16).map(|n| (n / 4, n % 4, n % 3 * MARGIN)) {
        let mut expected = noise::<B>(b + to_len + margin, 2);
        let mut to = gpu.upload(&expected)?;
        on_device(from.slice(a..a + from_len)?, to.slice_mut(b..b + to_len)?)?;
        on_host(&source[a..a + from_len], &mut expected[b..b + to_len]);
        let found = to.to_vec()?;
        let [found, expected] = [&found, &expected].map(|all| bytemuck::cast_slice::<B, u8>(all));
        assert_eq!(
            found, expected,
            "{from_len} elements at {a} to {to_len} at {b}"
        );
    }
    Ok(())
}

/// For a kernel of two slices, whose lengths are these multiples of one number.
macro_rules! at_all_lengths {
    ($kernel:ident, $multiples:expr) => {
        each_backend(|gpu| {
            let lengths = LENGTHS.map(|len| $multiples.map(|multiple: usize| multiple * len));
            lengths
                .into_iter()
                .try_for_each(|input| compare(gpu, input, |a, b| $kernel(gpu, a, b), $kernel::cpu))
        })
    };
}

fn has_note(kernel: &Kernel, task: usize, words: &str) -> bool {
    kernel.tasks()[task]
        .notes()
        .iter()
        .any(|(_, note)| note.contains(words))
}

fn glsl(kernel: &Kernel, task: usize) -> String {
    kernel.tasks()[task]
        .glsl(Backend::Gl43)
        .expect("every task has a compute shader")
}

/// The code of an invocation that owns whole words.
fn main_path(kernel: &Kernel) -> String {
    assert!(has_note(kernel, 0, "owns the whole words"), "{kernel}");
    let glsl = glsl(kernel, 0);
    let (before, rest) = glsl
        .split_once(" < owners) {")
        .expect("the owners come first");
    let indent = before
        .lines()
        .last()
        .and_then(|line| line.split("if").next())
        .unwrap_or_default();
    rest.split_once(&format!("\n{indent}}} else {{"))
        .expect("the ends follow")
        .0
        .to_owned()
}

fn assert_owns_words(kernel: &Kernel) {
    let code = main_path(kernel);
    assert!(
        code.contains("out_[") && !code.contains("atomic") && !code.contains("for ("),
        "{kernel}"
    );
}

#[kernel]
fn look_up(table: &[u8], frame: &[[u8; 3]], out: &mut [[u8; 3]]) {
    for i in 0..frame.len() {
        for channel in 0..3 {
            out[i][channel] = table[frame[i][channel] as usize];
        }
    }
}

#[kernel]
fn look_up_chunks(table: [u8; 256], frame: &[u8], out: &mut [u8]) {
    for (to, from) in out.chunks_exact_mut(3).zip(frame.chunks_exact(3)) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = table[*from as usize];
        }
    }
}

#[test]
fn a_look_up_table_is_applied_by_whole_words_without_checks() {
    let levels: [u8; 256] = std::array::from_fn(|level| (level * 7 + 3) as u8);
    each_backend(|gpu| {
        let padded = gpu.upload(&[&[0][..], &levels].concat())?;
        let table = padded.slice(1..)?;
        for len in LENGTHS {
            compare(
                gpu,
                [len; 2],
                |a, b| look_up(gpu, table, a, b),
                |a, b| look_up::cpu(&levels, a, b),
            )?;
            let on_host = |a: &_, b: &mut _| look_up_chunks::cpu(levels, a, b);
            compare(
                gpu,
                [3 * len + 1; 2],
                |a, b| look_up_chunks(gpu, levels, a, b),
                on_host,
            )?;
        }
        let mut out = gpu.zeros(1)?;
        look_up(gpu, table, &gpu.upload(&[[0, 1, 255]])?, &mut out)?;
        assert_eq!(out.to_vec()?, [[3, 10, 252]]);
        Ok(())
    });
    for (kernel, versions) in [(look_up::KERNEL, 2), (look_up_chunks::KERNEL, 1)] {
        assert_owns_words(kernel);
        assert_eq!(kernel.tasks().len(), versions);
        assert!(!glsl(kernel, 0).contains("panic("), "{kernel}");
        // Eight pixels are six words, and each of the two runs may reach into one more.
        assert_eq!(main_path(kernel).matches("frame[").count(), 8, "{kernel}");
    }
    assert_eq!(
        main_path(look_up_chunks::KERNEL)
            .matches("table_copy[")
            .count(),
        24
    );
}

#[test]
fn a_short_table_serves_until_a_byte_is_past_its_end() {
    each_backend(|gpu| {
        let (table, mut out) = (
            gpu.upload(&Vec::from_iter((0..255u8).rev()))?,
            gpu.zeros(40)?,
        );
        let mut pixels = [[0, 4, 254]; 40];
        look_up(gpu, &table, &gpu.upload(&pixels)?, &mut out)?;
        assert_eq!(out.to_vec()?, [[254, 250, 0]; 40]);
        pixels[17][1] = 255;
        assert_panics(
            gpu,
            look_up(gpu, &table, &gpu.upload(&pixels)?, &mut out),
            "the len is 255 but the index is 255",
        );
        Ok(())
    });
}

fn assert_panics(gpu: &Device, launch: Result<(), Error>, message: &str) {
    let error = launch
        .and_then(|()| gpu.sync())
        .expect_err("the kernel panics")
        .to_string();
    assert!(error.contains(message), "{error}");
}

#[kernel]
fn invert(from: &[u8], out: &mut [u8]) {
    out.iter_mut().zip(from).for_each(|(to, from)| *to = !*from);
}

#[kernel]
fn difference(from: &[i8], out: &mut [i16]) {
    for i in 1..from.len() {
        out[i] = from[i] as i16 - from[i - 1] as i16;
    }
}

#[kernel]
fn mirror(from: &[[u8; 3]], out: &mut [[u8; 3]]) {
    for (to, from) in out.iter_mut().rev().zip(from) {
        *to = *from;
    }
}

#[kernel]
fn blend(from: &[[u8; 4]], out: &mut [[u8; 3]]) {
    for (pixel, over) in out.iter_mut().zip(from) {
        for channel in 0..3 {
            pixel[channel] = pixel[channel] / 2 + over[channel].min(over[3]) / 2;
        }
    }
}

#[kernel]
fn add_alpha(from: &[u8], out: &mut [u8]) {
    for (to, from) in out.chunks_exact_mut(4).zip(from.chunks_exact(3)) {
        to[..3].copy_from_slice(from);
        to[3] = 255;
    }
}

#[kernel]
fn planes(from: &[[u8; 2]], out: &mut [u8]) {
    for i in 0..from.len() {
        out[i] = from[i][0];
        out[from.len() + i] = from[i][1];
    }
}

#[kernel]
fn classify(from: &[u8], out: &mut [[u8; 2]]) {
    for i in 0..from.len() {
        if from[i] < 80 {
            (out[i][0], out[i][1]) = (0, 1);
        } else if from[i] < 160 {
            (out[i][0], out[i][1]) = (from[i], 2);
        } else {
            (out[i][0], out[i][1]) = (255, 3);
        }
    }
}

#[device(pod)]
struct Sample {
    left: u8,
    right: i8,
    depth: i16,
    mark: u16,
}

#[device]
fn turned(sample: Sample) -> Sample {
    Sample {
        left: sample.right as u8,
        right: sample.left as i8,
        depth: sample.depth >> 1,
        mark: !sample.mark,
    }
}

#[kernel]
fn turn(from: &[Sample], out: &mut [Sample]) {
    for i in 0..out.len() {
        out[i] = turned(from[i]);
    }
}

#[test]
fn every_spelling_of_a_dense_store_owns_its_words() {
    at_all_lengths!(invert, [1, 1]);
    at_all_lengths!(difference, [1, 1]);
    at_all_lengths!(mirror, [1, 1]);
    at_all_lengths!(blend, [1, 1]);
    at_all_lengths!(add_alpha, [3, 4]);
    at_all_lengths!(planes, [1, 2]);
    at_all_lengths!(classify, [1, 1]);
    at_all_lengths!(turn, [1, 1]);
    let kernels = [
        invert::KERNEL,
        difference::KERNEL,
        mirror::KERNEL,
        blend::KERNEL,
        add_alpha::KERNEL,
    ];
    kernels
        .into_iter()
        .chain([planes::KERNEL, classify::KERNEL, turn::KERNEL])
        .for_each(assert_owns_words);
}

#[kernel]
fn opaque(from: &[[u8; 3]], out: &mut [[u8; 4]]) {
    for i in 0..out.len() {
        let mut pixel = [255; 4];
        for channel in 0..3 {
            pixel[channel] = from[i][2 - channel];
        }
        for channel in 0..4 {
            out[i][channel] = pixel[channel];
        }
    }
}

#[kernel]
fn key_out(from: &[[u8; 3]], out: &mut [[u8; 3]]) {
    for i in 0..out.len() {
        if from[i][1] < 128 {
            for channel in 0..3 {
                out[i][channel] = from[i][channel];
            }
        }
    }
}

#[kernel]
fn some_fields(from: &[Sample], out: &mut [Sample]) {
    for (to, from) in out.iter_mut().zip(from) {
        to.right = from.right ^ from.mark as i8;
        to.mark = from.depth as u16;
    }
}

#[kernel]
fn read_own_stores(from: &[u8], out: &mut [[u8; 11]]) {
    for i in 0..out.len() {
        out[i][0] = out[i][1] ^ from[i];
        out[i][2] = out[i][3];
        out[i][1] = out[i][0] ^ out[i][4];
        out[i][usize::from(from[i] & 3)] = 7;
        out[i][10] = out[i][2];
        out[i][3] = out[i][1];
        out[i][3] ^= out[i][0];
    }
}

#[test]
fn stores_that_share_words_are_merged_and_keep_their_order() {
    at_all_lengths!(opaque, [1, 1]);
    at_all_lengths!(key_out, [1, 1]);
    at_all_lengths!(some_fields, [1, 1]);
    at_all_lengths!(read_own_stores, [1, 1]);
    assert!(
        !glsl(opaque::KERNEL, 0).contains("atomic"),
        "{}",
        opaque::KERNEL
    );
    assert_eq!(
        glsl(key_out::KERNEL, 0)
            .split("void iterate")
            .nth(1)
            .map(|glsl| glsl.matches("atomicOr").count()),
        Some(2)
    );
}

#[kernel]
fn sharpen(width: usize, height: usize, image: &[u8], out: &mut [u8]) {
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let at = |i: usize| image[i] as i32;
            let centre = y * width + x;
            let around = at(centre - 1) + at(centre + 1) + at(centre - width) + at(centre + width);
            out[centre] = (5 * at(centre) - around).clamp(0, 255) as u8;
        }
    }
}

#[kernel]
fn flip_rows(width: usize, height: usize, image: &[[u8; 2]], out: &mut [u8]) {
    for y in 0..height {
        for x in 0..width {
            for channel in 0..2 {
                out[y * (2 * width + 1) + 2 * x + channel] =
                    image[(height - 1 - y) * width + x][channel];
            }
        }
    }
}

#[kernel]
fn enlarge(from: [usize; 2], to: [usize; 2], frame: &[[u8; 3]], out: &mut [[u8; 3]]) {
    let (x_step, y_step) = ((from[0] << 16) / to[0].max(1), (from[1] << 16) / to[1]);
    for y in 0..to[1] {
        let row = ((y * y_step) >> 16) * from[0];
        for x in 0..to[0] {
            out[y * to[0] + x] = frame[row + ((x * x_step) >> 16)];
        }
    }
}

#[test]
fn rows_of_any_width_own_their_words() {
    each_backend(|gpu| {
        for [w, h] in SIDES {
            compare(
                gpu,
                [w * h; 2],
                |a, b| sharpen(gpu, w, h, a, b),
                |a, b| sharpen::cpu(w, h, a, b),
            )?;
            let lengths = [w * h, (2 * w + 1) * h];
            compare(
                gpu,
                lengths,
                |a, b| flip_rows(gpu, w, h, a, b),
                |a, b| flip_rows::cpu(w, h, a, b),
            )?;
            for to in [[2 * w + 1, h + 2], [0, h]] {
                let on_host = |a: &_, b: &mut _| enlarge::cpu([w, h], to, a, b);
                compare(
                    gpu,
                    [w * h, to[0] * to[1]],
                    |a, b| enlarge(gpu, [w, h], to, a, b),
                    on_host,
                )?;
            }
        }
        Ok(())
    });
    [sharpen::KERNEL, flip_rows::KERNEL, enlarge::KERNEL]
        .into_iter()
        .for_each(assert_owns_words);
    assert!(
        has_note(enlarge::KERNEL, 0, "merged with") && !glsl(enlarge::KERNEL, 0).contains("panic(")
    );
}

#[kernel]
fn margins(width: usize, height: usize, out: &mut [u32]) {
    for y in 0..height {
        assert!(y % 5 != 3, "row {y}");
        for x in 0..width {
            out[y * width + x] = 1;
        }
    }
}

#[test]
fn a_check_between_two_loops_is_made_even_if_the_inner_one_is_empty() {
    each_backend(|gpu| {
        let mut out = gpu.zeros(8)?;
        margins(gpu, 2, 3, &mut out)?;
        assert_eq!(out.to_vec()?, [1, 1, 1, 1, 1, 1, 0, 0]);
        [0, 2]
            .into_iter()
            .for_each(|width| assert_panics(gpu, margins(gpu, width, 4, &mut out), "row 3"));
        Ok(())
    });
    assert!(has_note(margins::KERNEL, 0, "merged with"));
}

#[device]
fn clamped(at: usize, by: i32, len: usize) -> usize {
    (at as i32 + by).clamp(0, len as i32 - 1) as usize
}

#[kernel]
fn smooth(width: usize, height: usize, image: &[u32], out: &mut [u32]) {
    for y in 0..height {
        for x in 0..width {
            let mut sum = 0;
            for k in 0..3 {
                sum += image[y * width + (x + k).saturating_sub(1).min(width - 1)] >> 3;
                sum += image[clamped(y, k as i32 - 1, height) * width + x] >> 3;
            }
            out[y * width + x] = sum;
        }
    }
}

#[test]
fn clamped_indices_are_checked_by_the_host() {
    each_backend(|gpu| {
        for [w, h] in SIDES {
            compare(
                gpu,
                [w * h; 2],
                |a, b| smooth(gpu, w, h, a, b),
                |a, b| smooth::cpu(w, h, a, b),
            )?;
            let launch = smooth(gpu, w, h, &gpu.zeros(w * h - 1)?, &mut gpu.zeros(w * h)?);
            assert_panics(
                gpu,
                launch,
                &format!("the len is {0} but the index is {0}", w * h - 1),
            );
        }
        Ok(())
    });
    let (kernel, unchecked) = (smooth::KERNEL, glsl(smooth::KERNEL, 0));
    assert!(
        kernel.tasks().len() == 2
            && has_note(kernel, 0, "unrolled")
            && !unchecked.contains("panic("),
        "{kernel}"
    );
    assert!(has_note(kernel, 0, "down a column"), "{kernel}");
}

#[kernel]
fn fade(from: &[u8], out: &mut [[u8; 3]]) {
    let mut left = out.len().min(1) as u8 * 200;
    while left > 9 {
        for (pixel, step) in out.iter_mut().zip(from) {
            *pixel = [pixel[0] / 2, pixel[1].wrapping_add(*step), pixel[0]];
        }
        left = out[0][0];
    }
}

#[test]
fn serial_code_in_a_round_sees_the_words_that_a_loop_stored() {
    at_all_lengths!(fade, [1, 1]);
    assert!((0..fade::KERNEL.tasks().len()).any(|task| has_note(
        fade::KERNEL,
        task,
        "owns the whole words"
    )));
}

#[kernel]
fn box_sums(width: usize, height: usize, image: &[i32], out: &mut [i32]) {
    for y in 0..height {
        for x in 0..width {
            let mut sum = out[y * width + x] >> 4;
            for k in 0..7 {
                sum += image[(y + k).saturating_sub(3).min(height - 1) * width + x] >> 4;
            }
            out[y * width + x] = sum;
        }
    }
}

#[test]
fn columns_take_each_iteration_once() {
    each_backend(|gpu| {
        for [w, h] in SIDES
            .into_iter()
            .chain([[0, 9], [9, 0], [3, 16], [131, 15]])
        {
            let (image, mut expected) = (noise(w * h, 1), noise(w * h + MARGIN, 2));
            let mut out = gpu.upload(&expected)?;
            box_sums(gpu, w, h, &gpu.upload(&image)?, &mut out)?;
            box_sums::cpu(w, h, &image, &mut expected);
            assert_eq!(out.to_vec()?, expected, "{w} x {h}");
        }
        Ok(())
    });
    assert!(
        has_note(box_sums::KERNEL, 0, "down a column"),
        "{}",
        box_sums::KERNEL
    );
}

#[kernel]
fn paint(palette: [[u8; 3]; 40], order: [u16; 64], keys: &[u8], out: &mut [[u8; 3]]) {
    for (pixel, key) in out.iter_mut().zip(keys) {
        if *key < 200 {
            *pixel = palette[order[(key & 63) as usize] as usize];
        }
    }
}

#[test]
fn tables_passed_by_value_are_read_from_shared_memory() {
    let palette = std::array::from_fn(|i| [i as u8, 2 * i as u8, 200 - i as u8]);
    let order = std::array::from_fn(|i| (i * 7 % 40) as u16);
    each_backend(|gpu| {
        for len in [0, 1, 511, 513, 1061] {
            let on_host = |a: &_, b: &mut _| paint::cpu(palette, order, a, b);
            compare(
                gpu,
                [len; 2],
                |a, b| paint(gpu, palette, order, a, b),
                on_host,
            )?;
        }
        let launch = paint(
            gpu,
            palette,
            [40; 64],
            &gpu.upload(&[200, 3])?,
            &mut gpu.zeros(2)?,
        );
        assert_panics(gpu, launch, "the len is 40 but the index is 40");
        Ok(())
    });
    let has_copy = |name| has_note(paint::KERNEL, 0, &format!("a copy of `{name}`"));
    assert!(
        has_copy("palette") && has_copy("order"),
        "{}",
        paint::KERNEL
    );
}
