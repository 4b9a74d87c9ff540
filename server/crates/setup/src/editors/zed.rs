//! Zed: the agent's entry in `settings.json`, the language server's, and lenses turned on.

use std::path::PathBuf;

use serde_json::json;

use super::{Action, Machine, Plan, agent_entry, jsonc, zed_extension};

const FLATPAK: &str = ".var/app/dev.zed.Zed";
const LENSES: &str = "code_lens";
/// A program that the desktop started seldom has the user's `PATH`, so the path is given.
const SERVER: [&str; 3] = ["lsp", "cowrite", "binary"];

pub(super) fn is_installed(machine: &Machine) -> bool {
    config_folder(machine).is_dir() || ["zed", "zeditor"].iter().any(|it| machine.has_program(it))
}

pub(super) fn plan(machine: &Machine, action: Action) -> Plan {
    let mut plan = Plan::default();
    let agent = json!({"type": "custom", "command": machine.binary, "args": ["acp"]});
    let server = json!({"path": machine.binary, "arguments": ["lsp"]});
    let by_hand = json!({
        "agent_servers": {"Cowrite": agent},
        "lsp": {"cowrite": {"binary": server}},
        LENSES: "on",
    });
    let by_hand = format!("{by_hand:#}");
    let mut lenses_are_off = false;
    plan.edit(config_folder(machine).join("settings.json"), by_hand, |text| match action {
        Action::Add => {
            lenses_are_off = jsonc::get(text, &[LENSES]).is_some_and(|it| it == "off");
            let text = jsonc::set(&agent_entry::add(text, agent)?, &SERVER, &server)?;
            jsonc::suggest(&text, LENSES, "on")
        }
        Action::Remove => {
            let text = jsonc::remove(&agent_entry::remove(text)?, &SERVER)?;
            jsonc::withdraw(&text, LENSES, "on")
        }
    });
    zed_extension::plan(&mut plan, machine, &data_folder(machine), action);
    if lenses_are_off {
        plan.tell("Your settings turn `code_lens` off. Set it to \"on\" to see reference counts.");
    }
    if action == Action::Add {
        plan.tell("In Zed, open the agent panel and pick Cowrite from its + menu.");
    }
    plan
}

fn data_folder(machine: &Machine) -> PathBuf {
    let flatpak = machine.home.join(FLATPAK);
    if cfg!(windows) {
        machine.data.join("Zed")
    } else if cfg!(target_os = "macos") {
        machine.application_support().join("Zed")
    } else if config_folder(machine).starts_with(&flatpak) {
        flatpak.join("data/zed")
    } else {
        machine.data.join("zed")
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    if cfg!(windows) {
        return machine.config.join("Zed");
    }
    if cfg!(target_os = "macos") {
        return machine.home.join(".config/zed");
    }
    let native = machine.config.join("zed");
    let flatpak = machine.home.join(FLATPAK).join("config/zed");
    if !native.is_dir() && flatpak.is_dir() { flatpak } else { native }
}
