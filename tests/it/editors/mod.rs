//! The main job in real editors. Only plain Neovim runs by default: see `docs/editors.md`.

mod acpx;
mod codecompanion;
mod neovim;
mod zed;

use cowrite_tests::World;
use cowrite_tests::model::Reply;
use serde_json::json;

const PROGRAM: &str = "fn greet() {\n    println!(\"hi\");\n}\n\nfn main() {\n    greet();\n}\n";
/// What the user types at the end of [`PROGRAM`]: one more reference to `greet`.
const TYPING: &str = "fn again() { greet(); }";

fn greeting_project() -> World {
    World::new().with_files([("main.rs", PROGRAM)])
}

/// What the user types while the agent waits for approval.
const MORE_TYPING: &str = " // and more";

fn find_typing() -> Reply {
    Reply::call("grep", json!({ "pattern": "fn again" }))
}

fn change_greeting(old: &str, new: &str) -> Reply {
    let (old, new) = (format!("\"{old}\""), format!("\"{new}\""));
    Reply::call("edit_file", json!({ "path": "main.rs", "old_text": old, "new_text": new }))
}
