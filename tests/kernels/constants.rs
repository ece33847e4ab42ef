//! Constants that a `const fn` computes, and byte strings.

use vitric::{Backend, device, kernel};

use crate::compare::{assert_updates, assert_writes_as_cpu};

#[device]
const fn crc_table() -> [u32; 256] {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        let (mut crc, mut round) = (byte as u32, 0);
        while round < 8 {
            crc = if crc & 1 == 1 {
                0xedb8_8320 ^ (crc >> 1)
            } else {
                crc >> 1
            };
            round += 1;
        }
        table[byte] = crc;
        byte += 1;
    }
    table
}

#[test]
fn a_table_is_computed_at_build_time() {
    #[device]
    const CRC: [u32; 256] = crc_table();

    #[kernel]
    fn look_up(x: &mut [u32]) {
        for value in x {
            *value = CRC[(*value & 255) as usize];
        }
    }
    let glsl = look_up::KERNEL.tasks()[0]
        .glsl(Backend::Gl43)
        .expect("it is a compute shader");
    assert!(!glsl.contains("crc_table"), "{glsl}");
    assert_updates(look_up, &[0, 1, 255], &[0, 0x7707_3096, 0x2d02_ef8d]);
}

#[test]
fn computed_constants_are_rustcs() {
    #[device]
    const fn row(n: i16) -> (u32, [f32; 2]) {
        if n == 0 {
            return (u32::MAX, [0.0; 2]);
        }
        let bits = (n as u32).reverse_bits().count_ones()
            + (n as u64).leading_zeros()
            + n.unsigned_abs() as u32;
        (
            bits ^ (n as i32).reverse_bits() as u32 ^ (100 / n) as u32,
            [(n as f32 / 3.0).abs().max(1.5), (n as f32 * 0.7).floor()],
        )
    }

    #[device]
    const ROWS: &[(u32, [f32; 2]); 40] = &{
        let (mut rows, mut n) = ([(0, [0.0; 2]); 40], 0);
        loop {
            n += 1;
            if n % 7 == 0 {
                continue;
            } else if n > 40 {
                break rows;
            }
            rows[n - 1] = row(n as i16 - 20);
        }
    };

    #[kernel]
    fn look_up(x: &[u32], y: &mut [[u32; 3]]) {
        for i in 0..x.len() {
            let (bits, [a, b]) = ROWS[x[i] as usize];
            y[i] = [bits, a.to_bits(), b.to_bits()];
        }
    }
    assert_writes_as_cpu(look_up, look_up::cpu, &Vec::from_iter(0..40), 40);
}

#[test]
fn a_byte_string_is_an_array() {
    #[device]
    const DIGITS: &[u8; 16] = b"0123456789abcdef";

    #[kernel]
    fn spell(x: &mut [u8]) {
        for value in x {
            *value = if *value < 16 {
                DIGITS[*value as usize]
            } else {
                b"?\xff"[*value as usize & 1]
            };
        }
    }
    assert_updates(spell, &[0, 10, 16, 17], b"0a?\xff");
}
