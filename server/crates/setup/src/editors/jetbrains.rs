//! JetBrains IDEs: the agent's entry for AI chat, and a template for the LSP4IJ plugin.
//!
//! LSP4IJ keeps its servers in each IDE's own state, so the user imports the template.

use serde_json::json;

use super::{Action, Machine, Plan, agent_entry, jsonc};

const TEMPLATE: &str = include_str!("../../../../../editors/jetbrains/lsp4ij/template.json");

pub(super) fn is_installed(machine: &Machine) -> bool {
    let settings = [machine.config.clone(), machine.application_support()];
    machine.home.join(".jetbrains").is_dir()
        || settings.iter().any(|folder| folder.join("JetBrains").is_dir())
}

pub(super) fn plan(machine: &Machine, action: Action) -> Plan {
    let mut plan = Plan::default();
    let folder = machine.home.join(".jetbrains");
    let agent = json!({"command": machine.binary, "args": ["acp"]});
    let by_hand = format!("{:#}", json!({"agent_servers": {"Cowrite": agent}}));
    plan.edit(folder.join("acp.json"), by_hand, |text| match action {
        Action::Add => agent_entry::add(text, agent),
        Action::Remove => agent_entry::remove(text),
    });

    let template_folder = folder.join("cowrite-lsp4ij");
    // LSP4IJ splits the command at spaces outside double quotes.
    let command = json!(format!("\"{}\" lsp", machine.binary));
    let template = jsonc::set(TEMPLATE, &["programArgs", "default"], &command);
    plan.files(action, &template_folder, template.map(|text| ("template.json", text)));
    plan.tell(match action {
        Action::Add => format!(
            "In AI chat, pick Cowrite from the list of agents.\n\
             For lenses, install the LSP4IJ plugin. In Settings > Languages & Frameworks > \
             Language Servers,\npress +, choose \"Import from custom template\", and pick {}.",
            template_folder.display()
        ),
        Action::Remove => "If you imported the template, delete Cowrite in Settings > \
                           Languages & Frameworks > Language Servers."
            .into(),
    });
    plan
}
