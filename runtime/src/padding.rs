//! The compile-time check that a `#[device(pod)]` struct has no padding.

/// Panics, which is a compile error in a constant, unless `fields` fill all `size` bytes of the struct `name`.
///
/// Each field is its name, offset and size, in order of offset.
#[track_caller]
pub const fn check_no_padding(name: &str, size: usize, fields: &[(&str, usize, usize)]) {
    let mut index = 0;
    while index < fields.len() {
        let (field, offset, field_size) = fields[index];
        index += 1;
        let is_last = index == fields.len();
        let gap = if is_last { size } else { fields[index].1 } - (offset + field_size);
        if gap == 0 {
            continue;
        }

        let mut message = Message::new();
        message
            .text("`")
            .text(name)
            .text("` has ")
            .number(gap)
            .text(if gap == 1 { " byte" } else { " bytes" });
        message
            .text(" of padding after `")
            .text(field)
            .text("`; add the field `_pad");
        let pads = count_pads(fields);
        if pads > 0 {
            message.number(pads + 1);
        }
        if gap % 4 == 0 {
            message.text(": [u32; ").number(gap / 4);
        } else {
            message.text(": [u8; ").number(gap);
        }
        message.text("]` there");
        // No order of fields removes padding at the end.
        if !is_last {
            message.text(", or put the fields of Mat2, Mat4 and Vec4 first");
        }
        panic!("{}", message.as_str());
    }
}

/// Counts the fields named `_pad...`, so that the suggested name is a new one.
const fn count_pads(mut fields: &[(&str, usize, usize)]) -> usize {
    let mut count = 0;
    while let [(name, ..), rest @ ..] = fields {
        count += matches!(name.as_bytes(), [b'_', b'p', b'a', b'd', ..]) as usize;
        fields = rest;
    }
    count
}

/// Stands in for `format!`, which constants cannot use.
struct Message {
    bytes: [u8; 1024],
    len: usize,
}

impl Message {
    const fn new() -> Self {
        Self {
            bytes: [0; 1024],
            len: 0,
        }
    }

    /// Appends all of `text` or, if it does not fit, none of it.
    const fn text(&mut self, text: &str) -> &mut Self {
        if let Some((room, _)) = self
            .bytes
            .split_at_mut(self.len)
            .1
            .split_at_mut_checked(text.len())
        {
            room.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
        self
    }

    const fn number(&mut self, number: usize) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        self.text(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"][number % 10])
    }

    const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::check_no_padding;

    fn complaint(size: usize, fields: &[(&str, usize, usize)]) -> Option<String> {
        let payload =
            std::panic::catch_unwind(|| check_no_padding("Particle", size, fields)).err()?;
        Some(*payload.downcast().unwrap())
    }

    #[test]
    fn dense_structs_pass() {
        const { check_no_padding("Particle", 12, &[("at", 0, 8), ("mass", 8, 4)]) };
        assert_eq!(complaint(0, &[]), None);
    }

    #[test]
    fn padding_between_fields_has_two_ways_out() {
        assert_eq!(
            complaint(32, &[("at", 0, 8), ("strain", 16, 16)]).unwrap(),
            "`Particle` has 8 bytes of padding after `at`; add the field `_pad: [u32; 2]` there, \
             or put the fields of Mat2, Mat4 and Vec4 first"
        );
    }

    #[test]
    fn padding_at_the_end_gets_a_field_with_a_new_name() {
        assert_eq!(
            complaint(
                48,
                &[
                    ("at", 0, 8),
                    ("_pad", 8, 8),
                    ("strain", 16, 16),
                    ("mass", 32, 4)
                ]
            )
            .unwrap(),
            "`Particle` has 12 bytes of padding after `mass`; add the field `_pad2: [u32; 3]` there"
        );
    }
}
