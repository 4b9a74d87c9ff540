//! Where each setting's value came from, and whether it counts.
//!
//! Each key of a project's file is tried alone against the rules in `project`, so that they stand
//! in one place.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toml_edit::TableLike;

use crate::assign::from_toml;
use crate::layer::Layer;
use crate::listing::{Leaf, dotted, leaves};
use crate::project::{self, Bearing};
use crate::{ConfigError, Dirs, Mode, Settings};

const VARIABLES: [(&str, &str); 2] = [("model", "COWRITE_MODEL"), ("mode", "COWRITE_MODE")];

pub struct Setting {
    pub key: String,
    /// `None` if it may hold a secret.
    pub value: Option<Value>,
    pub origin: Origin,
    pub force: Force,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    Default,
    User(PathBuf),
    Project(PathBuf),
    Environment(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Force {
    InForce,
    Overridden,
    /// Until the user trusts the project.
    Untrusted,
    /// It is no setting, or not one that its file may make.
    Ignored,
}

/// Every value of the files and the environment, and the defaults that none replaces, by key.
/// A list to which a project adds is in force twice. `loaded` are the settings of `root`.
pub fn origins(dirs: &Dirs, root: &Path, loaded: &Settings) -> Result<Vec<Setting>, ConfigError> {
    let mut all = Vec::new();
    if let Some(layer) = Layer::read(&loaded.user_file)? {
        for leaf in leaves(&layer)? {
            let force = if leaf.is_setting { Force::InForce } else { Force::Ignored };
            all.push(setting(&leaf, Origin::User(loaded.user_file.clone()), force));
        }
    }
    add_project(&mut all, &Settings::of_user(dirs)?, root, loaded.proposal.is_none());
    for (key, variable) in VARIABLES {
        if let Some(value) = std::env::var(variable).ok().filter(|value| !value.is_empty()) {
            override_earlier(&mut all, key);
            let (value, origin) = (Some(value.into()), Origin::Environment(variable));
            all.push(Setting { key: key.into(), value, origin, force: Force::InForce });
        }
    }
    for (key, value) in defaults() {
        if !all.iter().any(|it| it.key == key && it.force == Force::InForce) {
            let (value, origin) = (Some(value), Origin::Default);
            all.push(Setting { key, value, origin, force: Force::InForce });
        }
    }
    all.sort_by(|one, other| one.key.cmp(&other.key));
    Ok(all)
}

fn add_project(all: &mut Vec<Setting>, user: &Settings, root: &Path, is_trusted: bool) {
    let path = Settings::project_file(root);
    // A broken file is ignored whole, and the settings' warnings say so.
    let Some(layer) = Layer::read(&path).ok().flatten().filter(|_| path != user.user_file) else {
        return;
    };
    for leaf in leaves(&layer).unwrap_or_default() {
        let (mut part, key) = (layer.editable(), dotted(&leaf.names));
        keep_only(part.as_table_mut(), &leaf.names);
        let part = Layer::parse(&path, part.to_string());
        let force = match part.map_or(Bearing::Nothing, |part| project::bearing(user, &part)) {
            Bearing::NeedsTrust if !is_trusted => Force::Untrusted,
            Bearing::NeedsTrust | Bearing::Restricts => Force::InForce,
            Bearing::Nothing => Force::Ignored,
        };
        let adds = leaf.is_list && key != "fallback";
        if force == Force::InForce && !adds {
            override_earlier(all, &key);
        }
        all.push(setting(&leaf, Origin::Project(path.clone()), force));
    }
}

fn keep_only(table: &mut dyn TableLike, names: &[String]) {
    let Some((name, below)) = names.split_first() else { return };
    let others: Vec<_> =
        table.iter().map(|(key, _)| key.to_owned()).filter(|key| key != name).collect();
    for key in others {
        table.remove(&key);
    }
    if let Some(inner) = table.get_mut(name).and_then(|item| item.as_table_like_mut()) {
        keep_only(inner, below);
    }
}

fn setting(leaf: &Leaf, origin: Origin, force: Force) -> Setting {
    Setting {
        key: dotted(&leaf.names),
        value: leaf.text.as_deref().and_then(from_toml),
        origin,
        force,
    }
}

fn override_earlier(all: &mut [Setting], key: &str) {
    for earlier in all.iter_mut().filter(|it| it.key == key && it.force == Force::InForce) {
        earlier.force = Force::Overridden;
    }
}

/// Those that are a value, rather than the lack of one.
fn defaults() -> Vec<(String, Value)> {
    let Settings {
        retention,
        retry,
        telemetry,
        verify,
        sandbox,
        terminal,
        lsp,
        allow_unrestricted,
        ..
    } = Settings::default();
    let plain = [
        ("mode", json!(Mode::default().id())),
        ("allow_unrestricted", json!(allow_unrestricted)),
        ("retention.caches_days", json!(retention.caches_days)),
        ("retry.attempts", json!(retry.attempts)),
        ("retry.first_delay_ms", json!(retry.first_delay_ms)),
        ("sandbox.loopback", json!(sandbox.loopback)),
        ("telemetry.content", json!(telemetry.content)),
        ("terminal.bell", json!(terminal.bell)),
        ("verify.rounds", json!(verify.rounds)),
        ("verify.self_check", json!(verify.self_check)),
    ];
    let lsp = json!(lsp);
    let features = lsp.as_object().into_iter().flatten();
    let features = features.map(|(key, is_on)| (format!("lsp.{key}"), is_on.clone()));
    plain.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(features).collect()
}
