//! How much memory a process uses, as Linux reports it.

use std::fs;

/// The memory that the process holds now, in MiB.
pub fn resident_mib(pid: u32) -> Option<f64> {
    status_field(pid, "VmRSS:")
}

/// The most memory that the process has held, in MiB.
pub fn peak_mib(pid: u32) -> Option<f64> {
    status_field(pid, "VmHWM:")
}

fn status_field(pid: u32, name: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    let kib: f64 = value.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kib / 1024.0)
}
