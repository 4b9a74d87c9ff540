//! Handing a file to the user's browser.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

/// Starts a browser and does not wait for it. Returns whether there was one to start.
pub fn open_in_browser(path: &Path) -> bool {
    opener().is_some_and(|program| {
        let mut command = Command::new(program);
        command.arg(path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().is_ok()
    })
}

fn opener() -> Option<OsString> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    variable("BROWSER").or_else(|| match env::consts::OS {
        "macos" => Some("open".into()),
        "windows" => Some("explorer".into()),
        // With no desktop, xdg-open would start a text browser, which runs no scripts.
        _ => variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).map(|_| "xdg-open".into()),
    })
}
