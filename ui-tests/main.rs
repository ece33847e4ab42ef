//! Code that must not compile, and the errors that it gets.
//!
//! Each case holds one mistake, which should get one error that says what to write instead. It also calls its kernel,
//! so that follow-on errors show. After changing a message, run `TRYBUILD=overwrite cargo test --test ui` and read the
//! difference.

#[test]
fn each_mistake_gets_its_error() {
    trybuild::TestCases::new().compile_fail("ui-tests/fail/*.rs");
}
