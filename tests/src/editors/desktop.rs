//! A virtual X display with a window manager, a keyboard and a mouse.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{PATIENCE, Running, poll};

pub(super) struct Desktop {
    pub(super) display: String,
    _window_manager: Running,
    _server: Running,
}

impl Desktop {
    pub(super) fn start(home: &Path) -> Self {
        let mut server = Running::spawn(
            Command::new("Xvfb")
                .args(["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"])
                // With Composite, Zed picks a 32-bit visual and its window stays black.
                .args(["-extension", "Composite"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        let mut number = String::new();
        let announcement = server.0.stdout.as_mut().expect("a piped stdout");
        BufReader::new(announcement).read_line(&mut number).expect("Xvfb names its display");
        let display = format!(":{}", number.trim());
        let window_manager = Running::spawn(
            Command::new("openbox")
                .env("DISPLAY", &display)
                .env("HOME", home)
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        );
        Self { display, _window_manager: window_manager, _server: server }
    }

    /// Waits for a window of `class`, focuses it and makes it fill the screen.
    pub(super) fn fill_with(&self, class: &str) {
        let mut windows = None;
        poll(PATIENCE, || {
            windows = self.run("xdotool", &["search", "--onlyvisible", "--class", class]);
            windows.is_some()
        });
        let windows = windows.unwrap_or_else(|| panic!("no {class} window opened"));
        let window = windows.lines().next().unwrap_or_default();
        // This fails until the window manager has started.
        let activate = || self.run("xdotool", &["windowactivate", "--sync", window]).is_some();
        assert!(poll(PATIENCE, activate), "the {class} window cannot be focused");
        self.xdotool(&["windowmove", window, "0", "0", "windowsize", window, "1278", "875"]);
    }

    pub(super) fn press(&self, key: &str) {
        self.xdotool(&["key", key]);
    }

    pub(super) fn type_text(&self, text: &str) {
        self.xdotool(&["type", "--delay", "40", text]);
    }

    pub(super) fn click(&self, (x, y): (u32, u32)) {
        self.xdotool(&["mousemove", &x.to_string(), &y.to_string(), "sleep", "0.5", "click", "1"]);
    }

    /// Says whether it worked.
    pub(super) fn screenshot(&self, file: &Path) -> bool {
        self.run("import", &["-window", "root", &file.to_string_lossy()]).is_some()
    }

    /// The colours of a small square, in a form that is only good for comparing.
    pub(super) fn pixels_at(&self, (x, y): (u32, u32)) -> String {
        let square = format!("40x40+{x}+{y}");
        let pixels = self.run("import", &["-silent", "-window", "root", "-crop", &square, "txt:-"]);
        pixels.expect("ImageMagick reads the screen")
    }

    fn xdotool(&self, arguments: &[&str]) {
        assert!(self.run("xdotool", arguments).is_some(), "xdotool {arguments:?} failed");
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let output = Command::new(program).args(arguments).env("DISPLAY", &self.display).output();
        let output = output.ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
