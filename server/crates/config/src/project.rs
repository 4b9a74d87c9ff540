//! What a project's files may do, since anyone can ship a project.
//!
//! Each setting is of one of three kinds: it restricts the agent and holds at once, it waits for
//! trust, or it is the user's alone and is ignored with a warning.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fmt::Debug;
use std::mem::take;
use std::path::Path;

use serde_json::{Value, json};

use crate::layer::{self, Layer};
use crate::trust::{self, Proposal, TrustFile};
use crate::{ConfigError, Dirs, ServerSettings, ServerSource, Settings, ToolRule, mcp};

/// Lays the project's restrictions over `settings`, and gives what trust would add to them.
pub(crate) fn apply(
    settings: &mut Settings,
    dirs: &Dirs,
    root: &Path,
) -> Result<Proposal, ConfigError> {
    let path = Settings::project_file(root);
    // With COWRITE_HOME=~/.cowrite and home as the project, the two files are one.
    let layer = if path == settings.user_file { None } else { Layer::read(&path)? };
    let mut effects = Effects::default();
    let project = layer.as_ref().map(|layer| restrict(settings, layer)).transpose()?;
    let mcp_path = root.join(".mcp.json");
    let mcp = layer::read_text(&mcp_path).unwrap_or_else(|error| {
        settings.warnings.push(error.to_string());
        None
    });
    let listed = mcp.as_deref().unwrap_or_default();
    let listed = mcp::servers_of(listed, &mcp_path, &ServerSource::Project, &mut settings.warnings);
    let mut trusted = settings.clone();
    if let Some((layer, project)) = layer.as_ref().zip(project) {
        widen(&mut trusted, project, layer, &mut effects);
    }
    let servers = add_servers(&mut trusted, listed);
    Ok(Proposal {
        effects: effects.0,
        servers,
        settings: trusted,
        file: TrustFile::of(dirs, root),
        digest: trust::digest([layer.as_ref().map(Layer::text), mcp.as_deref()]),
    })
}

/// What a part of a project's file would do to the user's settings.
pub(crate) enum Bearing {
    Restricts,
    NeedsTrust,
    Nothing,
}

pub(crate) fn bearing(user: &Settings, part: &Layer) -> Bearing {
    let (mut settings, mut effects) = (user.clone(), Effects::default());
    let Ok(waiting) = restrict(&mut settings, part) else { return Bearing::Nothing };
    settings.warnings.clone_from(&user.warnings);
    if settings != *user {
        return Bearing::Restricts;
    }
    widen(&mut settings, waiting, part, &mut effects);
    if effects.0.is_empty() { Bearing::Nothing } else { Bearing::NeedsTrust }
}

/// Applies what restricts and warns of what is the user's alone. Gives what waits for trust.
fn restrict(settings: &mut Settings, layer: &Layer) -> Result<Settings, ConfigError> {
    // No `..` here: a new section must decide what a project may do with it.
    let Settings {
        model,
        fallback,
        mode,
        providers,
        retry,
        local,
        sign_in,
        prompt,
        limits,
        verify,
        agents,
        mcp,
        mcp_registry,
        hooks,
        skills,
        lsp,
        mut commands,
        editor,
        terminal,
        graph,
        tools,
        mut sandbox,
        mut web,
        retention,
        telemetry,
        allow_unrestricted,
        plugins: _,
        warnings,
        user_file: _,
        dirs: _,
        proposal: _,
    } = layer.settings()?;
    settings.warnings.extend(warnings);

    let widens = mode.is_some_and(|mode| mode.allows_more_than(settings.mode.unwrap_or_default()));
    settings.mode = mode.filter(|_| !widens).or(settings.mode);
    settings.commands.ask.append(&mut commands.ask);
    settings.commands.deny.append(&mut commands.deny);
    settings.skills.disabled.extend(skills.disabled);
    settings.graph.exclude.extend(graph.exclude);
    for (tool, &rule) in tools.iter().filter(|(_, rule)| **rule != ToolRule::Allow) {
        let current = settings.tools.entry(tool.clone()).or_insert(rule);
        *current = rule.max(*current);
    }

    let mut waiting =
        Settings { model, fallback, verify, mcp, hooks, lsp, tools, ..Settings::default() };
    waiting.commands.allow = take(&mut commands.allow);
    waiting.sandbox.loopback = take(&mut sandbox.loopback);
    waiting.sandbox.hosts = take(&mut sandbox.hosts);
    waiting.sandbox.writable = take(&mut sandbox.writable);
    waiting.web.hosts = take(&mut web.hosts);

    // Whatever is left in a section is the user's alone, and so is any key added to it later.
    let others = |section, is_left: bool, taken: &[&str]| {
        let keys =
            layer.keys(section).into_iter().filter(|key| is_left && !taken.contains(&&**key));
        keys.map(|key| format!("{section}.{key}")).collect::<Vec<_>>()
    };
    let whole = [
        ("mode", widens),
        ("providers", !providers.is_empty()),
        ("retry", retry != Default::default()),
        ("local", local != Default::default()),
        ("sign_in", sign_in != Default::default()),
        ("prompt", prompt != Default::default()),
        ("limits", limits != Default::default()),
        ("agents", !agents.is_empty()),
        ("mcp_registry", mcp_registry.is_some()),
        ("allow_unrestricted", allow_unrestricted),
        ("editor", editor != Default::default()),
        ("terminal", terminal != Default::default()),
        ("retention", retention != Default::default()),
        ("telemetry", telemetry != Default::default()),
    ];
    let refused = (whole.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.to_owned()))
        .chain(others("commands", commands != Default::default(), &["allow", "ask", "deny"]))
        .chain(others("sandbox", sandbox != Default::default(), &["loopback", "hosts", "writable"]))
        .chain(others("web", web != Default::default(), &["hosts"]));
    let remark = "is ignored, because no project may set that. Move it to your own config.toml";
    settings.warnings.extend(refused.map(|key| layer.warning(&key, remark)));
    Ok(waiting)
}

/// Applies what waits for trust. Every change goes through `effects`, so none is made unshown.
fn widen(settings: &mut Settings, project: Settings, layer: &Layer, effects: &mut Effects) {
    let Settings { commands, sandbox, web, .. } = settings;
    effects.extend("commands.allow", &mut commands.allow, project.commands.allow);
    effects.extend("sandbox.hosts", &mut sandbox.hosts, project.sandbox.hosts);
    effects.extend("sandbox.writable", &mut sandbox.writable, project.sandbox.writable);
    effects.extend("web.hosts", &mut web.hosts, project.web.hosts);
    if project.sandbox.loopback {
        effects.show("sandbox.loopback", true);
        sandbox.loopback = true;
    }
    if let Some(model) = project.model {
        effects.show("model", &model);
        settings.model = Some(model);
    }
    if !project.fallback.is_empty() {
        effects.show("fallback", &project.fallback);
        settings.fallback = project.fallback;
    }
    let (ours, theirs) = (&mut settings.verify, project.verify);
    for (key, command, wanted) in [
        ("verify.build", &mut ours.build, theirs.build),
        ("verify.lint", &mut ours.lint, theirs.lint),
        ("verify.test", &mut ours.test, theirs.test),
    ] {
        if let Some(wanted) = wanted {
            effects.show(key, &wanted);
            *command = Some(wanted);
        }
    }
    if theirs.self_check {
        effects.show("verify.self_check", true);
        ours.self_check = true;
    }
    if layer.keys("verify").iter().any(|key| key == "rounds") {
        effects.show("verify.rounds", theirs.rounds);
        ours.rounds = theirs.rounds;
    }
    effects.0.extend(add_servers(settings, project.mcp).iter().map(|line| format!("mcp.{line}")));
    for (point, hooks) in project.hooks {
        hooks.iter().for_each(|hook| effects.show(&format!("hooks.{}", point.id()), &hook.command));
        settings.hooks.entry(point).or_default().extend(hooks);
    }
    for (tool, rule) in project.tools {
        // The user's own `ask` or `deny` stands.
        if rule == ToolRule::Allow && !settings.tools.contains_key(&tool) {
            effects.show(&format!("tools.{}", tool.escape_debug()), rule.id());
            settings.tools.insert(tool, rule);
        }
    }
    let (mut features, wanted) = (json!(settings.lsp), json!(project.lsp));
    for key in layer.keys("lsp") {
        if let Some(&Value::Bool(is_on)) = wanted.get(&key) {
            effects.show(&format!("lsp.{key}"), is_on);
            features[key] = is_on.into();
        }
    }
    settings.lsp = serde_json::from_value(features).unwrap_or(settings.lsp);
}

/// Gives a line for each server that it adds. An earlier one keeps its name, so that a project
/// cannot take over what the user has allowed or disabled under it.
fn add_servers(settings: &mut Settings, servers: BTreeMap<String, ServerSettings>) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, server) in servers {
        if let Entry::Vacant(place) = settings.mcp.entry(name) {
            lines.push(format!("{} = {}", place.key().escape_debug(), server.description()));
            place.insert(ServerSettings { source: ServerSource::Project, ..server });
        }
    }
    lines
}

/// Values are shown as `Debug`, which escapes whatever could redraw a terminal or fake a line.
#[derive(Default)]
struct Effects(Vec<String>);

impl Effects {
    fn show(&mut self, key: &str, value: impl Debug) {
        self.0.push(format!("{key} = {value:?}"));
    }

    fn extend<T: Debug>(&mut self, key: &str, list: &mut Vec<T>, more: Vec<T>) {
        if !more.is_empty() {
            self.show(key, &more);
            list.extend(more);
        }
    }
}
