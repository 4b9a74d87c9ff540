//! Real Zed on a virtual display.
//!
//! Zed cannot be asked what it shows. Both servers therefore run behind `tee`, and a test follows
//! Zed by the frames that pass. Zed ignores a key until it has drawn that key's target, so keys are
//! repeated until their frame appears.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, thread};

use serde_json::{Map, Value, json};

use super::desktop::Desktop;
use super::{PATIENCE, Running, path_from, poll};
use crate::World;

const MESSAGE_BOX: (u32, u32) = (900, 780);
const MENTION_MENU: (u32, u32) = (850, 715);
/// Below the text of a short file.
const BUFFER: (u32, u32) = (300, 700);
/// How long software rendering may take to show what a key did, when no frame tells.
const DRAWING_TIME: Duration = Duration::from_secs(3);
const KEY_ATTEMPTS: usize = 12;

/// How the extension's language server is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Server {
    AsSetUp,
    /// As for an extension that was installed without `cowrite setup`.
    OnPath,
}

pub struct Zed {
    home: PathBuf,
    _process: Running,
    desktop: Desktop,
}

impl Zed {
    /// Runs `cowrite setup zed` on an empty profile, then opens the project and its `file`.
    pub fn open(world: &World, file: &str, server: Server) -> Self {
        let home = world.home().join("zed");
        configure(world, &home, server);
        let desktop = Desktop::start(&home);
        let log = File::create(home.join("zed.log")).expect("a log file");
        let mut command = world.command(path_from("COWRITE_TEST_ZED"));
        command
            .args([world.project(), world.path(file)])
            .env("DISPLAY", &desktop.display)
            .envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, &home)))
            .envs([("ZED_ALLOW_ROOT", "true"), ("ZED_ALLOW_EMULATED_GPU", "1")])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        let zed = Self { home, _process: Running::spawn(&mut command), desktop };
        zed.desktop.fill_with("zed");
        // A file that opened before the extension was loaded gets no server from it.
        let has_started = (0..KEY_ATTEMPTS).any(|_| {
            poll(3 * DRAWING_TIME, || zed.count("textDocument/didOpen") > 0) || {
                ["ctrl+w", "ctrl+shift+t"].iter().for_each(|key| zed.press_and_wait(key));
                false
            }
        });
        assert!(has_started, "the extension never started the language server");
        zed
    }

    /// Types at the end of the buffer, and does not save.
    pub fn append(&self, text: &str) {
        self.desktop.click(BUFFER);
        self.desktop.press("ctrl+End");
        self.desktop.type_text(text);
    }

    /// Types at the cursor.
    pub fn keep_typing(&self, text: &str) {
        self.desktop.type_text(text);
    }

    pub fn save(&self) {
        self.desktop.click(BUFFER);
        self.press_until("ctrl+s", "textDocument/didSave");
    }

    /// Takes a screenshot of the code actions at a line and a column, which count from 0.
    pub fn screenshot_code_actions(&self, line: usize, column: usize) {
        self.go_to(line, column);
        self.press_and_wait("ctrl+period");
        self.screenshot("code-actions");
        self.desktop.press("Escape");
    }

    /// Finds the references of the name at a line and a column, and gives their lines. All count from 0.
    pub fn find_references(&self, line: usize, column: usize) -> Vec<u64> {
        self.go_to(line, column);
        let list_of_locations = r#""result":[{"uri""#;
        self.press_until("F10", list_of_locations);

        let frames = self.read("lsp.out");
        let frame = frames.rsplit("Content-Length").find(|it| it.contains(list_of_locations));
        let (_, body) = frame.and_then(|it| it.split_once("\r\n\r\n")).expect("a whole frame");
        let reply: Value = serde_json::from_str(body).expect("a reply in JSON");
        let locations = reply["result"].as_array().into_iter().flatten();
        locations.filter_map(|it| it["range"]["start"]["line"].as_u64()).collect()
    }

    pub fn new_thread(&self) {
        let before = self.count("\"configOptions\"");
        self.desktop.press("F6");
        self.wait_for("\"configOptions\"", before + 1);
        thread::sleep(DRAWING_TIME);
    }

    pub fn ask(&self, prompt: &str) {
        self.desktop.click(MESSAGE_BOX);
        self.desktop.type_text(prompt);
        self.press_until("Return", "session/prompt");
    }

    /// Asks with a mention of the first file that matches `name`.
    pub fn ask_about(&self, prompt: &str, name: &str) {
        self.desktop.click(MESSAGE_BOX);
        let without_menu = self.desktop.pixels_at(MENTION_MENU);
        self.desktop.type_text(&format!("{prompt} @{name}"));
        // Until the menu is drawn, Return would send the mention as plain text.
        let has_opened = poll(PATIENCE, || self.desktop.pixels_at(MENTION_MENU) != without_menu);
        assert!(has_opened, "no menu offered {name}");
        thread::sleep(DRAWING_TIME);
        self.press_until("Return", "session/prompt");
    }

    pub fn cancel(&self) {
        self.desktop.click(MESSAGE_BOX);
        self.press_until("Escape", "session/cancel");
    }

    /// Opens the tab in which the agent's edits are kept or rejected.
    pub fn review(&self) {
        self.desktop.click(MESSAGE_BOX);
        self.press_and_wait("F3");
    }

    /// Leaves the thread for a new one, and opens it again from the history.
    pub fn reopen_thread(&self) {
        self.new_thread();
        self.press_and_wait("F2");
        self.screenshot("history");
        self.press_until("Return", "session/load");
    }

    pub fn approve(&self) {
        self.desktop.click(MESSAGE_BOX);
        self.press_until("F7", "\"selected\"");
    }

    pub fn approve_always(&self) {
        self.desktop.click(MESSAGE_BOX);
        self.press_until("F4", "\"selected\"");
    }

    pub fn reject(&self) {
        self.desktop.click(MESSAGE_BOX);
        self.press_until("F8", "\"selected\"");
    }

    /// Picks the entry after the current one in the model picker.
    pub fn pick_next_model(&self) {
        self.desktop.press("F9");
        thread::sleep(DRAWING_TIME);
        self.desktop.press("Down");
        self.screenshot("model-picker");
        self.press_until("Return", "session/set_config_option");
    }

    /// Waits until `text` has passed between Zed and the two servers `times` times in all.
    #[track_caller]
    pub fn wait_for(&self, text: &str, times: usize) {
        let seen = poll(PATIENCE, || self.count(text) >= times);
        assert!(seen, "saw {text} {} times, not {times}", self.count(text));
    }

    /// The parameters of each call of `method` that the agent made.
    pub fn agent_calls(&self, method: &str) -> Vec<Value> {
        let frames = self.read("acp.out");
        let frames = frames.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        frames.filter(|frame| frame["method"] == method).map(|it| it["params"].clone()).collect()
    }

    /// Saves `NAME.png` in the folder `COWRITE_TEST_SHOTS`, if there is one.
    pub fn screenshot(&self, name: &str) {
        let Some(folder) = env::var_os("COWRITE_TEST_SHOTS") else { return };
        thread::sleep(DRAWING_TIME);
        let saved = self.desktop.screenshot(&Path::new(&folder).join(format!("{name}.png")));
        assert!(saved || thread::panicking(), "cannot save a screenshot in {folder:?}");
    }

    fn go_to(&self, line: usize, column: usize) {
        self.desktop.click(BUFFER);
        self.desktop.press("ctrl+Home");
        (0..line).for_each(|_| self.desktop.press("Down"));
        (0..column).for_each(|_| self.desktop.press("Right"));
    }

    fn press_and_wait(&self, key: &str) {
        self.desktop.press(key);
        thread::sleep(DRAWING_TIME);
    }

    #[track_caller]
    fn press_until(&self, key: &str, text: &str) {
        let before = self.count(text);
        let worked = (0..KEY_ATTEMPTS).any(|_| {
            self.desktop.press(key);
            poll(DRAWING_TIME, || self.count(text) > before)
        });
        assert!(worked, "pressing {key} never led to {text}");
    }

    fn count(&self, text: &str) -> usize {
        let logs = ["acp.in", "acp.out", "lsp.in", "lsp.out"];
        logs.iter().map(|log| self.read(log).matches(text).count()).sum()
    }

    fn read(&self, log: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.home.join(log)).unwrap_or_default()).into_owned()
    }
}

impl Drop for Zed {
    fn drop(&mut self) {
        if thread::panicking() {
            self.screenshot("failure");
            eprintln!(
                "Zed's log:\n{}\nThe agent sent:\n{}",
                self.read("zed.log"),
                self.read("acp.out")
            );
        }
    }
}

/// Runs `cowrite setup zed` on an empty profile, and returns the settings that it wrote.
///
/// The extension takes minutes to build, so the `cargo` that setup finds hands over one built earlier.
fn set_up(world: &World, home: &Path) -> String {
    let built = path_from("COWRITE_TEST_ZED_EXTENSION");
    let tools = home.join("rust");
    stand_in_for_rust(&tools, &format!("cp '{}' \"$module\"", built.display()));
    let path = format!("{}:/usr/bin:/bin", tools.display());
    let mut setup = world.cowrite();
    let output = setup.args(["setup", "zed", "--yes"]).env("HOME", home).env("PATH", path).output();
    let output = output.expect("cowrite starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let settings = fs::read_to_string(home.join(".config/zed/settings.json"));
    settings.expect("setup wrote Zed's settings")
}

/// Puts a `rustc` that has every target in `folder`, and a `cargo` that runs the shell command
/// `build`, which should write the file `$module`.
pub fn stand_in_for_rust(folder: &Path, build: &str) {
    write_program(&folder.join("rustc"), "echo /");
    let prelude = r#"PATH=/usr/bin:/bin
for target; do :; done
module="$target/wasm32-wasip2/release/cowrite_zed.wasm"
mkdir -p "${module%/*}""#;
    write_program(&folder.join("cargo"), &format!("{prelude}\n{build}"));
}

fn write_program(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().expect("a folder")).expect("a folder for programs");
    fs::write(path, format!("#!/bin/sh\n{script}\n")).expect("a program is written");
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .expect("a program can be made executable");
}

/// Puts the binary that setup named behind `tee`, and keeps Zed quiet.
fn configure(world: &World, home: &Path, server: Server) {
    let (binary, recorder) = (crate::binary(), home.join("bin/cowrite"));
    let (binary, logs) = (binary.to_string_lossy(), home.display());
    let script = format!("tee -a '{logs}'/$1.in | '{binary}' \"$@\" | tee -a '{logs}'/$1.out");
    write_program(&recorder, &script);
    let written = set_up(world, home).replace(&*binary, &recorder.to_string_lossy());
    let mut written: Map<String, Value> =
        serde_json::from_str(&written.replace("/* added by cowrite setup */", ""))
            .expect("settings in JSON");
    if server == Server::OnPath {
        written.remove("lsp").expect("setup named the language server");
        // Zed takes a project's PATH from a login shell.
        fs::write(home.join(".profile"), "export PATH=$HOME/bin:$PATH\n").expect("a profile");
    }
    let mut settings = json!({
        "auto_install_extensions": { "html": false },
        "auto_update": false,
        "cursor_blink": false,
        "edit_predictions": { "provider": "none" },
        "format_on_save": "off",
        "project_panel": { "starts_open": false },
        "session": { "trust_all_worktrees": true, "restore_unsaved_buffers": false },
        "telemetry": { "diagnostics": false, "metrics": false },
        "use_autoclose": false,
    });
    written.into_iter().for_each(|(key, value)| settings[key] = value);
    let keymap = json!([{ "bindings": {
        "f2": "agent::OpenHistory",
        "f3": "agent::OpenAgentDiff",
        "f4": "agent::AllowAlways",
        "f6": ["agent::NewExternalAgentThread", { "agent": { "custom": { "name": "Cowrite" } } }],
        "f7": "agent::AllowOnce",
        "f8": "agent::RejectOnce",
        "f9": "agent::ToggleModelSelector",
        "f10": "editor::FindAllReferences",
    } }]);
    let folder = home.join(".config/zed");
    fs::create_dir_all(&folder).expect("a folder for Zed's settings");
    for (name, content) in [("settings.json", settings), ("keymap.json", keymap)] {
        fs::write(folder.join(name), content.to_string()).expect("Zed's settings are written");
    }
}
