//! Marked items whose helpers and constants are private to this crate.

#![forbid(unsafe_code)]

pub use hidden::{shifted, Reading};

mod hidden {
    use vitric::device;

    const OFFSET: i32 = 100;

    #[device(pod)]
    pub struct Reading {
        pub value: i32,
        scale: i32,
    }

    impl Reading {
        pub fn new(value: i32, scale: i32) -> Reading {
            Reading { value, scale }
        }
    }

    #[device]
    pub fn shifted(reading: Reading) -> i32 {
        scaled(reading) + OFFSET
    }

    #[device]
    fn scaled(reading: Reading) -> i32 {
        reading.value * reading.scale
    }
}

#[vitric::kernel]
pub fn negate(values: &mut [i32]) {
    for value in values {
        *value = -*value;
    }
}
