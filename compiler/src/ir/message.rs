//! What a panic or a printed line says.

use std::rc::Rc;

use super::Value;

#[derive(Clone)]
pub struct Message {
    pub kind: MessageKind,
    /// As for `format!`. It is for people: the compiler decides by `kind`.
    pub format: Rc<str>,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MessageKind {
    /// The author's own text, or a panic that the compiler need not tell from others.
    Plain,
    /// An index or a range lies outside its slice.
    Bounds,
    /// A `usize` needs more than 32 bits.
    UsizeOverflow,
    /// Iterations would meet, which in order is no fault.
    Collision,
    /// A pool or a list is full. The runtime makes an `Error::Full` of the two arguments.
    Full,
    /// The same, but the failure may wait. Only until `defer_room_checks`.
    FullSoon,
}

impl Message {
    pub fn new(text: &str) -> Message {
        Message::with(&escaped(text), &[])
    }

    pub fn with(format: &str, arguments: &[Value]) -> Message {
        Message::of(MessageKind::Plain, format, arguments)
    }

    pub fn bounds(format: &str, arguments: &[Value]) -> Message {
        Message::of(MessageKind::Bounds, format, arguments)
    }

    pub fn collision(format: &str, arguments: &[Value]) -> Message {
        Message::of(MessageKind::Collision, format, arguments)
    }

    pub fn usize_overflow() -> Message {
        let text = "this usize does not fit the 32 bits that usize has on a GPU, so the result would differ from Rust's";
        Message::of(MessageKind::UsizeOverflow, text, &[])
    }

    /// `kind` is `Full` or `FullSoon`.
    pub fn full(kind: MessageKind, needed: Value, capacity: Value) -> Message {
        let format = "room for {} is needed, and there is room for {}";
        Message::of(kind, format, &[needed, capacity])
    }

    fn of(kind: MessageKind, format: &str, arguments: &[Value]) -> Message {
        Message {
            kind,
            format: format.into(),
            arguments: arguments.into(),
        }
    }
}

/// Text as a format string.
pub fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
