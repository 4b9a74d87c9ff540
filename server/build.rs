//! Packs the binary's relocations where the C library can read them packed. Unpacked they take
//! 1.6 MB of the file, and as much of every process's memory.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if reads_packed_relocations().unwrap_or(false) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn reads_packed_relocations() -> Option<bool> {
    let (target, host) = (env::var("TARGET").ok()?, env::var("HOST").ok()?);
    // musl has since 1.2.4, and Rust brings a later one.
    if target.ends_with("-linux-musl") {
        return Some(true);
    }
    if target != host || !target.ends_with("-linux-gnu") {
        return Some(false);
    }
    let answer = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let minor = str::from_utf8(&answer).ok()?.trim().strip_prefix("glibc 2.")?.split('.').next()?;
    Some(minor.parse::<u32>().ok()? >= 36)
}
