//! Replacing the binary with a newer release.
