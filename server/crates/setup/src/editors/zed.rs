//! Zed: the agent's entry in `settings.json`, and lenses turned on.

use std::path::PathBuf;

use serde_json::json;

use super::{Action, Machine, Plan, agent_entry, jsonc};

const LENSES: &str = "code_lens";

pub(super) fn is_installed(machine: &Machine) -> bool {
    config_folder(machine).is_dir() || ["zed", "zeditor"].iter().any(|it| machine.has_program(it))
}

pub(super) fn plan(machine: &Machine, action: Action) -> Plan {
    let mut plan = Plan::default();
    let agent = json!({"type": "custom", "command": machine.binary, "args": ["acp"]});
    let by_hand = format!("{:#}", json!({"agent_servers": {"Cowrite": agent}, LENSES: "on"}));
    let mut lenses_are_off = false;
    plan.edit(config_folder(machine).join("settings.json"), by_hand, |text| match action {
        Action::Add => {
            lenses_are_off = jsonc::get(text, &[LENSES]).is_some_and(|it| it == "off");
            jsonc::suggest(&agent_entry::add(text, agent)?, LENSES, "on")
        }
        Action::Remove => jsonc::withdraw(&agent_entry::remove(text)?, LENSES, "on"),
    });
    if lenses_are_off {
        plan.tell("Your settings turn `code_lens` off. Set it to \"on\" to see reference counts.");
    }
    if action == Action::Add {
        plan.tell("In Zed, open the agent panel and pick Cowrite from its + menu.");
    }
    plan
}

fn config_folder(machine: &Machine) -> PathBuf {
    if cfg!(windows) {
        return machine.config.join("Zed");
    }
    if cfg!(target_os = "macos") {
        return machine.home.join(".config/zed");
    }
    let native = machine.config.join("zed");
    let flatpak = machine.home.join(".var/app/dev.zed.Zed/config/zed");
    if !native.is_dir() && flatpak.is_dir() { flatpak } else { native }
}
