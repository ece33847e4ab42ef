//! The format and its reader. The drivers here are made up, so these tests need none.

use hmac_sha256::Hash;

use super::format::{Flaw, HEADER_BYTES, decode};
use super::{Binary, Bundle, Driver, Key};

/// Every later release has to read this file as it is.
const VERSION_1: &[u8] = include_bytes!("version-1.bundle");

#[test]
fn a_file_of_version_1_opens_whole_at_any_alignment() {
    let driver = |api: &str, version: &str| {
        let [api, vendor, renderer, version] =
            [api, "Vendor", "Renderer™", version].map(str::to_owned);
        Driver {
            api,
            vendor,
            renderer,
            version,
        }
    };
    let binary = |format, bytes: &[u8]| Binary {
        format,
        bytes: bytes.into(),
    };
    let compute = Key::of(&[(glow::COMPUTE_SHADER, "compute".into())]);
    let drawing = Key::of(&[
        (glow::VERTEX_SHADER, "vertex".into()),
        (glow::FRAGMENT_SHADER, "fragment".into()),
    ]);
    let mut expected = Bundle::of(
        &driver("OpenGL ES", "3.1"),
        vec![(compute, binary(9, b"third"))],
    );
    let replaced = vec![
        (drawing, binary(7, b"replaced")),
        (compute, binary(7, b"first")),
    ];
    expected.merge(Bundle::of(&driver("OpenGL", "4.3"), replaced));
    expected.merge(Bundle::of(
        &driver("OpenGL", "4.3"),
        vec![(drawing, binary(7, b"\0\r\n\xff"))],
    ));

    assert_eq!((expected.len(), &*expected.to_bytes()), (3, VERSION_1));
    for offset in 0..8 {
        let shifted = [&[0; 8][..offset], VERSION_1].concat();
        assert_eq!(
            Bundle::from_bytes(&shifted[offset..]).as_ref(),
            Ok(&expected)
        );
    }
}

#[test]
fn every_cut_and_every_flipped_bit_is_noticed() {
    for at in 0..VERSION_1.len() {
        assert_eq!(decode(&VERSION_1[..at]), Err(Flaw::CutOff(at)));
        for bit in 0..8 {
            let mut bytes = VERSION_1.to_vec();
            bytes[at] ^= 1 << bit;
            assert!(decode(&bytes).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn each_flaw_is_named() {
    let with =
        |at: usize, new: &[u8]| [&VERSION_1[..at], new, &VERSION_1[at + new.len()..]].concat();
    for (bytes, words) in [
        (b"GIF89a".to_vec(), "does not start as a bundle does"),
        (
            with(8, &[2]),
            "it has version 2 of the format, and this release of Vitric reads version 1",
        ),
        (with(12, &[0xff; 8]), "a bundle may have 1073741824"),
        (with(12, &[0; 8]), "its length is impossible"),
        (with(40, b"?"), "its checksum does not match"),
        ([VERSION_1, b"\n"].concat(), "longer than it says"),
    ] {
        let message = Bundle::from_bytes(&bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

/// With the length and the checksum repaired, mutations reach the reader of the body. Whatever it takes must be written
/// back as the same bytes, which also shows that it holds no more than they do.
#[test]
fn the_reader_survives_mutations() {
    let mut state = 1u64;
    let mut below = |end: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % end
    };
    let mut taken = 0;
    let mut flaws = Vec::new();
    for _ in 0..50_000 {
        let mut bytes = VERSION_1[..VERSION_1.len() - 32].to_vec();
        let checksum = &VERSION_1[VERSION_1.len() - 32..];
        for _ in 0..=below(3) {
            let at = below(bytes.len() + 1);
            let range = at..bytes.len().min(at + below(60));
            let from = below(VERSION_1.len());
            match below(5) {
                0 => drop(bytes.drain(range)),
                1 => {
                    drop(bytes.splice(at..at, VERSION_1[from..].iter().copied().take(range.len())))
                }
                2 => bytes
                    .iter_mut()
                    .skip(at)
                    .take(1)
                    .for_each(|byte| *byte = below(256) as u8),
                _ => {
                    let count = [0, 1, 2, 3, 1 << 31, u32::MAX][below(6)];
                    bytes
                        .iter_mut()
                        .skip(at)
                        .zip(count.to_le_bytes())
                        .for_each(|(byte, new)| *byte = new);
                }
            }
        }
        let unrepaired = [&bytes, checksum].concat();
        assert_eq!(decode(&unrepaired).is_ok(), unrepaired == VERSION_1);

        let len = bytes.len() as u64 + 32;
        bytes
            .get_mut(12..HEADER_BYTES)
            .into_iter()
            .for_each(|field| field.copy_from_slice(&len.to_le_bytes()));
        bytes.extend(Hash::hash(&bytes));
        match decode(&bytes) {
            Ok(bundle) => {
                assert_eq!(bundle.to_bytes(), bytes);
                taken += 1;
            }
            Err(Flaw::Damaged(sign)) if !flaws.contains(&sign) => flaws.push(sign),
            Err(_) => {}
        }
    }
    assert!(
        taken > 1000 && flaws.len() >= 6,
        "{taken} were taken, and the others showed {flaws:?}"
    );
}
