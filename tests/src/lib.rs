//! The test kit, and the tests that drive the real binary.

pub mod model;
