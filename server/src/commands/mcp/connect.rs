//! `cowrite mcp login`, `logout` and `test`: the commands that reach a server.

use std::io::{Write, stdout};
use std::sync::Arc;

use cowrite_auth::{SignIn, terminal};
use cowrite_config::{ServerSettings, redact};
use cowrite_mcp::manage::{Probe, address, probe};
use cowrite_mcp::{Launch, State};
use serde_json::{Value, json};

use super::{Servers, is_only_a_switch, printable};
use crate::commands::{current_dir, project_root};
use crate::exit::Usage;

impl Servers {
    pub(super) async fn login(&self, name: &str, opens_browser: bool) -> anyhow::Result<()> {
        let server = as_address(name).map_or_else(|| self.usable(name).cloned(), Ok)?;
        let unfit = |why: &str| Usage(format!("Cannot sign in to `{name}`: {why}."));
        let url = address(&server).map_err(|why| unfit(&why))?;
        if server.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
            return Err(unfit("its `Authorization` header would be sent instead. Remove it").into());
        }
        let sign_in = SignIn::with_server(&url, &server.oauth, self.credentials.clone()).await?;
        let title = format!("{} ({})", printable(name), url.origin().ascii_serialization());
        let status = terminal::visit(&sign_in, &title, opens_browser).await?;
        Ok(writeln!(stdout(), "{name}: {status}.")?)
    }

    pub(super) async fn logout(&self, name: &str) -> anyhow::Result<()> {
        let server = as_address(name).map_or_else(|| self.named(name).cloned(), Ok)?;
        let url = address(&server)
            .map_err(|why| Usage(format!("Cannot sign out of `{name}`: {why}.")))?;
        let was_stored = self.credentials.remove_server(&url).await?;
        let outcome = if was_stored { "signed out" } else { "nothing was stored" };
        Ok(writeln!(stdout(), "{name}: {outcome}.")?)
    }

    pub(super) async fn test(&self, name: Option<&str>, as_json: bool) -> anyhow::Result<()> {
        let chosen: Vec<_> = match name {
            Some(name) => vec![(name, self.usable(name)?)],
            None => (self.settings.mcp.iter().filter(|(_, server)| !server.disabled))
                .map(|(name, server)| (name.as_str(), server))
                .collect(),
        };
        if chosen.is_empty() {
            return Err(Usage("No MCP server is in use. See `cowrite mcp list`.".into()).into());
        }
        let (cwd, root) = (current_dir()?.canonicalize()?, project_root()?);
        let launch = Launch { cwd, root, settings: Arc::new(self.settings.clone()) };
        let start = |&(name, server): &(&str, &ServerSettings)| {
            let (name, launch) = (name.to_owned(), launch.clone());
            let server = ServerSettings { disabled: false, ..server.clone() };
            tokio::spawn(async move { probe(&name, server, launch).await })
        };
        let probes: Vec<_> = chosen.iter().map(start).collect();
        let (mut rows, mut faults) = (Vec::new(), 0);
        for ((server, _), probe) in chosen.iter().zip(probes) {
            let probe = probe.await?;
            faults += usize::from(probe.state != State::Ready);
            match as_json {
                true => rows.push(row(server, &probe)),
                false => report(server, &probe, name.is_some())?,
            }
        }
        if as_json {
            writeln!(stdout(), "{:#}", Value::from(rows))?;
        }
        anyhow::ensure!(faults == 0, "{faults} of {} did not connect.", chosen.len());
        Ok(())
    }

    fn usable(&self, name: &str) -> Result<&ServerSettings, Usage> {
        let server = self.named(name)?;
        if self.is_waiting(name) {
            return Err(Usage(format!(
                "`{name}` came with this project. Run `cowrite trust` first."
            )));
        }
        if is_only_a_switch(server) {
            return Err(Usage(format!("`{name}` is disabled. Run `cowrite mcp enable {name}`.")));
        }
        Ok(server)
    }
}

/// An editor's server is in no settings, so it goes by its address.
fn as_address(name: &str) -> Option<ServerSettings> {
    name.contains("://").then(|| ServerSettings { url: Some(name.into()), ..Default::default() })
}

fn report(name: &str, probe: &Probe, is_detailed: bool) -> std::io::Result<()> {
    let mut text = match &probe.state {
        State::Ready => {
            let (tools, prompts) = (probe.tools.len(), probe.prompts.len());
            let resources = if probe.has_resources { "yes" } else { "no" };
            format!("ready (tools: {tools}, prompts: {prompts}, resources: {resources})")
        }
        State::NeedsLogin => format!("needs a sign-in. Run `cowrite mcp login {name}`."),
        State::Failed { why } => format!("failed: {why}"),
        State::Connecting => "is still connecting.".into(),
    };
    for (tool, description) in probe.tools.iter().filter(|_| is_detailed) {
        let summary = description.trim().lines().next().unwrap_or_default().chars().take(100);
        text += &format!("\n  {}  {}", printable(tool), summary.collect::<String>());
    }
    for prompt in probe.prompts.iter().filter(|_| is_detailed) {
        text += &format!("\n  {} (prompt)", printable(prompt));
    }
    let lines: Vec<_> = redact::text(&text).lines().map(printable).collect();
    writeln!(stdout(), "{}: {}", printable(name), lines.join("\n"))
}

fn row(name: &str, probe: &Probe) -> Value {
    let (state, error) = match &probe.state {
        State::Ready => ("ready", None),
        State::NeedsLogin => ("needs_login", None),
        State::Failed { why } => ("failed", Some(redact::text(why))),
        State::Connecting => ("failed", None),
    };
    let tool = |(name, about): &(String, String)| json!({"name": name, "description": about});
    json!({
        "name": name,
        "state": state,
        "error": error,
        "tools": probe.tools.iter().map(tool).collect::<Value>(),
        "prompts": probe.prompts,
        "has_resources": probe.has_resources,
    })
}
