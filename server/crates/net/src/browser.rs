//! Handing an address or a file to the user's browser.

use std::env;
use std::ffi::OsStr;
use std::process::{Command, Stdio};

/// Starts a browser and does not wait for it. Returns whether there was one that the user can see.
pub fn open_in_browser(target: impl AsRef<OsStr>) -> bool {
    let Some(mut command) = opener() else { return false };
    command.arg(target).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut child) = command.spawn() else { return false };
    std::thread::spawn(move || child.wait());
    true
}

fn opener() -> Option<Command> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    // It comes first because remote editors set it to reach the browser at the user's end.
    if let Some(browser) = variable("BROWSER") {
        return Some(Command::new(browser));
    }
    match env::consts::OS {
        _ if variable("SSH_CONNECTION").is_some() => None,
        "macos" => Some(Command::new("open")),
        // `start` and `explorer` would cut the address at its first `&` or `=`.
        "windows" => {
            let mut command = Command::new("rundll32");
            command.arg("url.dll,FileProtocolHandler");
            Some(command)
        }
        _ => variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).map(|_| Command::new("xdg-open")),
    }
}
