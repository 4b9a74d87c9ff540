//! `cowrite demo`: a tiny editor that takes both real servers through the main job.
//!
//! It talks to them as any editor does, over their standard streams. Only the model is scripted.

mod buffer;
mod lenses;
mod panel;
mod rpc;
mod screen;
mod script;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

pub use rpc::Refusal;
pub use script::ScriptedModels;

use crate::buffer::Buffer;
use crate::lenses::LanguageServer;
use crate::panel::Panel;
use crate::screen::Screen;

/// The hidden flag that makes `cowrite acp` use [`ScriptedModels`].
pub const SCRIPTED_FLAG: &str = "demo-model";

const OPEN_FILE: &str = "shop/cart.py";
const SAMPLE: [(&str, &str); 3] = [
    (OPEN_FILE, include_str!("../sample/shop/cart.py")),
    ("shop/checkout.py", include_str!("../sample/shop/checkout.py")),
    ("shop/pricing.py", include_str!("../sample/shop/pricing.py")),
];
const TYPED: &str = "\n\ndef with_tax(cents: int) -> int:\n    return round(cents * 1.2)\n";
const REQUEST: &str = "In shop/cart.py, make the cart's total use the with_tax that I just typed.";
const QUESTION: &str = "Who is affected by that change?";

/// Plays the demo on stdout. `model` is a real `provider/model` to use in place of the script.
pub fn run(cowrite: &Path, model: Option<&str>) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("cowrite-demo-").tempdir()?;
    let (project, home) = (scratch.path().join("project"), scratch.path().join("home"));
    // An empty `.git` keeps the project's root here, wherever the temporary folder is.
    for folder in [".git", "shop"] {
        fs::create_dir_all(project.join(folder))?;
    }
    for (path, text) in SAMPLE {
        fs::write(project.join(path), text)?;
    }

    let mut screen = Screen::new();
    screen.note(&format!("A sample project, in {} until the demo ends.", project.display()))?;
    let (mut lsp, mut acp) = (Command::new(cowrite), Command::new(cowrite));
    lsp.arg("lsp").env("COWRITE_HOME", &home);
    acp.arg("acp").env("COWRITE_MODE", "ask");
    match model {
        Some(model) => {
            screen.note(&format!("Both servers are real, and so is the model: {model}."))?;
            acp.env("COWRITE_MODEL", model);
        }
        None => {
            screen.note(
                "Both servers are real. The model is scripted: use --model for a real one.",
            )?;
            acp.arg(format!("--{SCRIPTED_FLAG}"))
                .env("COWRITE_HOME", &home)
                .env_remove("COWRITE_MODEL");
        }
    }

    let mut buffer = Buffer::open(project.join(OPEN_FILE))?;
    let mut language_server = LanguageServer::start(lsp, &project, &buffer)?;
    let mut panel = Panel::start(acp, &project)?;

    screen.heading("You add with_tax to shop/cart.py, and don't save")?;
    buffer.text.push_str(TYPED);
    screen.code(&buffer.text, &language_server.lenses(&buffer)?)?;

    screen.heading("You ask for a change")?;
    panel.prompt(REQUEST, &mut buffer, &mut screen)?;

    screen.heading("The buffer, with fresh lenses")?;
    screen.code(&buffer.text, &language_server.lenses(&buffer)?)?;

    if model.is_none() {
        screen
            .heading(&format!("You switch to {}, and the conversation goes on", script::SECOND))?;
        panel.choose_model(script::SECOND)?;
    } else {
        screen.heading("The conversation goes on")?;
    }
    panel.prompt(QUESTION, &mut buffer, &mut screen)?;

    screen.heading("Next")?;
    screen.note("Run `cowrite setup` to pick a model and connect your editor.")
}
