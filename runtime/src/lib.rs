//! Vitric.
