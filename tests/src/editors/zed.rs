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

use serde_json::{Value, json};

use super::desktop::Desktop;
use super::{PATIENCE, Running, path_from, poll, search_path};
use crate::World;

const MESSAGE_BOX: (u32, u32) = (900, 780);
/// Below the text of a short file.
const BUFFER: (u32, u32) = (300, 700);
/// How long software rendering may take to show what a key did, when no frame tells.
const DRAWING_TIME: Duration = Duration::from_secs(3);
const KEY_ATTEMPTS: usize = 12;

pub struct Zed {
    home: PathBuf,
    _process: Running,
    desktop: Desktop,
}

impl Zed {
    /// Opens the project and its Rust `file`, with `cowrite lsp` in the place of rust-analyzer.
    pub fn open(world: &World, file: &str) -> Self {
        let home = world.home().join("zed");
        configure(&home);
        let desktop = Desktop::start(&home);
        let log = File::create(home.join("zed.log")).expect("a log file");
        let mut command = world.command(path_from("COWRITE_TEST_ZED"));
        command
            .args([world.project(), world.path(file)])
            .env("PATH", search_path())
            .env("DISPLAY", &desktop.display)
            .envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, &home)))
            .envs([("ZED_ALLOW_ROOT", "true"), ("ZED_ALLOW_EMULATED_GPU", "1")])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        let zed = Self { home, _process: Running::spawn(&mut command), desktop };
        zed.desktop.fill_with("zed");
        zed.wait_for("textDocument/didOpen", 1);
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

    /// Finds the references of the name at a line and a column, and gives their lines. All count from 0.
    pub fn find_references(&self, line: usize, column: usize) -> Vec<u64> {
        self.desktop.click(BUFFER);
        self.desktop.press("ctrl+Home");
        (0..line).for_each(|_| self.desktop.press("Down"));
        (0..column).for_each(|_| self.desktop.press("Right"));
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
        self.desktop.press("F6");
        self.wait_for("\"configOptions\"", 1);
        thread::sleep(DRAWING_TIME);
    }

    pub fn ask(&self, prompt: &str) {
        self.desktop.click(MESSAGE_BOX);
        self.desktop.type_text(prompt);
        self.press_until("Return", "session/prompt");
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

fn configure(home: &Path) {
    let recorded = |server: &str| {
        let script = r#"tee -a "$1/$2.in" | "$0" "$2" | tee -a "$1/$2.out""#;
        json!(["-c", script, crate::binary(), home, server])
    };
    let settings = json!({
        "agent_servers": {
            "Cowrite": { "type": "custom", "command": "/bin/sh", "args": recorded("acp") },
        },
        "lsp": { "rust-analyzer": { "binary": { "path": "/bin/sh", "arguments": recorded("lsp") } } },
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
    let keymap = json!([{ "bindings": {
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
