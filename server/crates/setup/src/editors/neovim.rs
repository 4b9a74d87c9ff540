//! Neovim: a copy of the plugin in its data folder, and one file in its configuration that loads it.
//!
//! The user's `init.lua` is a program, so it is never edited. A package in `site/pack` would not
//! do, since lazy.nvim resets 'packpath'. Every plugin manager runs the configuration's `plugin/`.

use std::path::PathBuf;
use std::{env, fs};

use super::plan::Obstacle;
use super::{Action, Machine, Plan};

macro_rules! plugin_files {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../../../../nvim-plugin/", $name)))),*]
    };
}

const PLUGIN: &[(&str, &str)] = &plugin_files![
    "doc/cowrite.txt",
    "doc/tags",
    "lua/cowrite/buffers.lua",
    "lua/cowrite/chat.lua",
    "lua/cowrite/checkers.lua",
    "lua/cowrite/command.lua",
    "lua/cowrite/config.lua",
    "lua/cowrite/diagnostics.lua",
    "lua/cowrite/health.lua",
    "lua/cowrite/init.lua",
    "lua/cowrite/quickfix.lua",
    "lua/cowrite/server.lua",
];

const LOADER: &str = "cowrite.lua";
/// Opens the loader, and tells it from a file of the user's that has its name.
const MARK: &str = "-- Written by `cowrite setup nvim`";

pub(super) fn is_installed(machine: &Machine) -> bool {
    machine.has_program("nvim") || folders(machine).0.is_dir()
}

pub(super) fn plan(machine: &Machine, action: Action) -> Plan {
    let mut plan = Plan::default();
    let (config, data) = folders(machine);
    let (scripts, copy) = (config.join("plugin"), data.join("cowrite"));
    let loader = loader(&copy.to_string_lossy(), &machine.binary);

    plan.files(action, &copy, PLUGIN.iter().copied());
    let path = scripts.join(LOADER);
    if !fs::read(&path).is_ok_and(|text| !text.starts_with(MARK.as_bytes())) {
        plan.files(action, &scripts, [(LOADER, loader)]);
    } else if action == Action::Add {
        let problem = format!("{} is your own file.", path.display());
        let next_step = Some("Rename it, and run `cowrite setup nvim` again.".into());
        plan.obstacles.push(Obstacle { problem, next_step, by_hand: Some(loader) });
    }
    if action == Action::Add {
        plan.tell(
            "Restart Neovim (0.12 or later), open a file and run :checkhealth cowrite.\n\
             For the chat, install CodeCompanion and plenary.nvim, and run :Cowrite.",
        );
    }
    plan
}

/// Neovim's `stdpath("config")` and `stdpath("data")`.
fn folders(machine: &Machine) -> (PathBuf, PathBuf) {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let name = variable("NVIM_APPNAME").unwrap_or_else(|| "nvim".into());
    if cfg!(windows) {
        let base = |name| variable(name).map_or_else(|| machine.data.clone(), PathBuf::from);
        (base("XDG_CONFIG_HOME").join(&name), base("XDG_DATA_HOME").join(format!("{name}-data")))
    } else {
        (machine.config.join(&name), machine.data.join(&name))
    }
}

/// Yields to a copy of the plugin that the user has set up already.
fn loader(copy: &str, binary: &str) -> String {
    // Lua reads every escape of Rust's debug format.
    format!(
        r#"{MARK}, which will overwrite it. Set options in vim.g.cowrite.
if not vim.g.loaded_cowrite then
  vim.opt.runtimepath:append({copy:?})
  require("cowrite").setup(vim.tbl_extend("keep", vim.g.cowrite or {{}}, {{ binary = {binary:?} }}))
end
"#
    )
}
