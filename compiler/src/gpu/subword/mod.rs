//! Loads and stores of 8- and 16-bit scalars, which share a GPU's 32-bit words.

mod branches;
mod neighbours;
mod windows;
mod words;

pub use self::branches::join_stores;
pub use self::neighbours::merge_neighbours;
pub use self::words::own_words;
