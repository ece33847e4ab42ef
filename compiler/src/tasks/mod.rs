//! Splits a kernel into tasks for the device and a host program that launches them.

mod batching;
mod predication;
mod rounds;
mod speculation;
mod split;

pub use self::batching::batch_rounds;
pub use self::split::split;
