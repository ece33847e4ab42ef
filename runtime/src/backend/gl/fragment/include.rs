//! Including the files of `glsl` without their comments, which every program would carry and no driver reads.

/// A file's text, less the lines that hold only a comment. It is worked out while the crate compiles.
macro_rules! include_glsl {
    ($file:literal) => {{
        const TEXT: &[u8] = include_bytes!(concat!("glsl/", $file));
        const PADDED: ([u8; TEXT.len()], usize) = super::include::without_comments(TEXT);
        const CODE: [u8; PADDED.1] = *PADDED.0.first_chunk().unwrap();
        const {
            match str::from_utf8(&CODE) {
                Ok(code) => code,
                Err(_) => panic!("a shader is not UTF-8"),
            }
        }
    }};
}
pub(super) use include_glsl;

/// The lines that stay, and their length. `N` is that of `text`.
pub(super) const fn without_comments<const N: usize>(mut text: &[u8]) -> ([u8; N], usize) {
    let mut code = [0; N];
    let mut len = 0;
    let mut line_start = 0;
    while let [byte, rest @ ..] = text {
        code[len] = *byte;
        len += 1;
        text = rest;
        if *byte == b'\n' {
            let line = code.split_at(len).0.split_at(line_start).1;
            if let [b'/', b'/', ..] = line.trim_ascii_start() {
                len = line_start;
            }
            line_start = len;
        }
    }
    (code, len)
}

#[cfg(test)]
mod tests {
    use super::without_comments;

    #[test]
    fn only_whole_lines_of_comment_go() {
        const TEXT: &[u8] = b"// a\n// b\nx = a\n    / b;\n\n    // c\r\ny; // d\nz;";
        let (code, len) = without_comments::<{ TEXT.len() }>(TEXT);
        assert_eq!(&code[..len], b"x = a\n    / b;\n\ny; // d\nz;");
    }
}
