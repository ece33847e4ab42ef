//! Code that must not compile, and the errors that it gets.
