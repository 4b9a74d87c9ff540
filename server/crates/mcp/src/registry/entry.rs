//! A server's entry in the registry, and the settings that would run it.
//!
//! A package is pinned to the entry's version. What the user must supply becomes a `${VARIABLE}`,
//! so that no key is written to the settings.

use std::collections::BTreeMap;

use cowrite_config::{ServerSettings, Transport};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Entry {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub version: String,
    #[serde(skip)]
    pub is_deprecated: bool,
    #[serde(default)]
    packages: Vec<Package>,
    #[serde(default)]
    remotes: Vec<Remote>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    registry_type: String,
    registry_base_url: Option<String>,
    identifier: String,
    version: Option<String>,
    transport: Remote,
    runtime_arguments: Vec<Input>,
    package_arguments: Vec<Input>,
    environment_variables: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remote {
    #[serde(rename = "type")]
    kind: String,
    url: String,
    headers: Vec<Input>,
    variables: BTreeMap<String, Input>,
}

/// An argument, a variable or a header.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    value_hint: String,
    format: String,
    value: Option<String>,
    default: Option<String>,
    is_required: bool,
    variables: BTreeMap<String, Input>,
}

impl Entry {
    /// How it is offered, such as `streamable-http` or `npm`.
    pub fn kinds(&self) -> Vec<&str> {
        let packages = self.packages.iter().map(|package| package.registry_type.as_str());
        let mut kinds: Vec<_> = self.remotes.iter().map(|it| &*it.kind).chain(packages).collect();
        kinds.dedup();
        kinds
    }

    /// Its hosted address, which runs nothing here, or else its package. `name` is the user's for
    /// it, and begins the names of its variables. `None` if Cowrite can run none of its kinds.
    pub fn settings(&self, name: &str, only_local: bool) -> Option<ServerSettings> {
        let hosted = [("streamable-http", Transport::Http), ("sse", Transport::Sse)];
        let hosted = hosted.into_iter().filter(|_| !only_local).find_map(|(kind, transport)| {
            let remote = self.remotes.iter().find(|remote| remote.kind == kind)?;
            let header = |it: &Input| Some((it.name.clone(), it.text(name, &it.name)?));
            Some(ServerSettings {
                url: Some(filled(&remote.url, &remote.variables, name)),
                headers: remote.headers.iter().filter_map(header).collect(),
                transport: Some(transport).filter(|transport| *transport == Transport::Sse),
                ..ServerSettings::default()
            })
        });
        hosted.or_else(|| self.packages.iter().find_map(|package| package.settings(name)))
    }
}

impl Package {
    fn settings(&self, name: &str) -> Option<ServerSettings> {
        let id = &self.identifier;
        if !matches!(&*self.transport.kind, "stdio" | "") || id.is_empty() || id.starts_with('-') {
            return None;
        }
        let variable = |it: &Input| Some((it.name.clone(), it.text("", &it.name)?));
        let env: BTreeMap<_, _> = self.environment_variables.iter().filter_map(variable).collect();
        // Left out, a private package's name would be looked up in the public index.
        let base = self.registry_base_url.as_deref().map(|base| base.trim_end_matches('/'));
        let (command, usual, index): (_, &[&str], _) = match &*self.registry_type {
            "npm" => ("npx", &["-y"], base.map(|base| format!("--registry={base}"))),
            "pypi" => {
                let simple = |base: &str| format!("{}/simple", base.trim_end_matches("/simple"));
                ("uvx", &[], base.map(|base| format!("--default-index={}", simple(base))))
            }
            "oci" => ("docker", &["run", "-i", "--rm"], None),
            _ => return None,
        };
        let mut args: Vec<_> = usual.iter().map(|&word| word.to_owned()).chain(index).collect();
        let own = arguments(&self.runtime_arguments, name);
        args.extend(own.into_iter().filter(|word| !usual.contains(&word.as_str())));
        if command == "docker" {
            args.extend(env.keys().flat_map(|key| ["-e".into(), key.clone()]));
        }
        let is_tagged = id.rsplit('/').next().is_some_and(|last| last.contains(':'));
        args.push(match (&self.version, command) {
            (Some(version), "docker") if !is_tagged => format!("{id}:{version}"),
            (Some(version), "npx" | "uvx") => format!("{id}@{version}"),
            _ => id.clone(),
        });
        args.extend(arguments(&self.package_arguments, name));
        Some(ServerSettings { command: Some(command.into()), args, env, ..Default::default() })
    }
}

fn arguments(inputs: &[Input], server: &str) -> Vec<String> {
    let words = |input: &Input| {
        let is_named = input.kind == "named";
        let hint = if is_named { &input.name } else { &input.value_hint };
        let is_flag = is_named && input.format == "boolean" && input.value.is_none();
        let value = input.text(server, if hint.is_empty() { "argument" } else { hint })?;
        let value = (!is_flag && !value.is_empty()).then_some(value);
        Some(is_named.then(|| input.name.clone()).into_iter().chain(value))
    };
    inputs.iter().filter_map(words).flatten().collect()
}

impl Input {
    /// `None` if it can be left out.
    fn text(&self, server: &str, key: &str) -> Option<String> {
        match &self.value {
            Some(value) => Some(filled(value, &self.variables, server)),
            None => self.is_required.then(|| self.reference(server, key)),
        }
    }

    fn reference(&self, server: &str, key: &str) -> String {
        let words = [server, key].map(|text| text.split(|it: char| !it.is_ascii_alphanumeric()));
        let words: Vec<_> = words.into_iter().flatten().filter(|word| !word.is_empty()).collect();
        let variable = words.join("_").to_ascii_uppercase();
        match &self.default {
            Some(default) if default.contains('}') => default.clone(),
            Some(default) => format!("${{{variable}:-{default}}}"),
            None => format!("${{{variable}}}"),
        }
    }
}

/// Replaces each `{key}` that `variables` knows.
fn filled(template: &str, variables: &BTreeMap<String, Input>, server: &str) -> String {
    let piece = |piece: &str| {
        let place = piece.strip_suffix('}').and_then(|open| open.rsplit_once('{'));
        let known = place.and_then(|(before, key)| Some((before, key, variables.get(key)?)));
        let Some((before, key, input)) = known else { return piece.to_owned() };
        let value = input.value.clone().unwrap_or_else(|| input.reference(server, key));
        format!("{}{value}", before.trim_end_matches('$'))
    };
    template.split_inclusive('}').map(piece).collect()
}
