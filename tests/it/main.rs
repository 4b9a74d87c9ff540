//! Tests that drive the real binary: one test executable, and a module for each feature.

mod commands;
mod containment;
mod files;
