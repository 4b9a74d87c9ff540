//! `cowrite mcp`
//!
//! It edits only the user's own settings, and starts or reaches no server that waits for trust.

mod add;
mod connect;
mod search;

use std::io::{Write, stdout};

use clap::Subcommand;
use cowrite_auth::Credentials;
use cowrite_config::{Dirs, Edit, ServerSettings, ServerSource, Settings, Transport, redact};
use cowrite_mcp::manage::address;
use serde_json::{Value, json};

use crate::exit::Usage;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite mcp add docs https://mcp.example.com/mcp")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Add a server to your settings: a command, an address, or an entry of the registry
    Add(add::Arguments),
    /// List the servers of this project, without starting any
    #[command(after_help = "Example:\n  cowrite mcp list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a server from your settings, with its sign-in
    #[command(after_help = "Example:\n  cowrite mcp remove docs")]
    Remove { name: String },
    /// Use a disabled server again
    #[command(after_help = "Example:\n  cowrite mcp enable docs")]
    Enable { name: String },
    /// Stop using a server, and keep its settings
    #[command(after_help = "Example:\n  cowrite mcp disable docs")]
    Disable { name: String },
    /// Sign in to a server through a browser
    #[command(after_help = "Example:\n  cowrite mcp login docs")]
    Login {
        /// The server's name, or the address of one that your editor supplies
        name: String,
        /// Only show the address to visit
        #[arg(long)]
        no_open: bool,
    },
    /// Delete a server's tokens, and revoke them
    #[command(after_help = "Example:\n  cowrite mcp logout docs")]
    Logout {
        /// The server's name or address
        name: String,
    },
    /// Find servers in the MCP registry
    Search(search::Arguments),
    /// Connect to a server, and list what it offers
    #[command(after_help = "Example:\n  cowrite mcp test docs")]
    Test {
        /// [default: every server in use]
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// The servers as the current project sees them.
struct Servers {
    dirs: Dirs,
    settings: Settings,
    credentials: Credentials,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    let settings = Settings::load(&dirs, Some(&super::project_root()?))?;
    super::warn(&settings.warnings);
    let servers = Servers { credentials: Credentials::new(&dirs), dirs, settings };
    super::serve(async {
        match &arguments.action {
            Action::Add(arguments) => arguments.run(&servers).await,
            Action::List { json } => servers.list(*json),
            Action::Remove { name } => servers.remove(name).await,
            Action::Enable { name } => servers.enable(name),
            Action::Disable { name } => servers.disable(name),
            Action::Login { name, no_open } => servers.login(name, !no_open).await,
            Action::Logout { name } => servers.logout(name).await,
            Action::Search(arguments) => arguments.run(&servers.settings).await,
            Action::Test { name, json } => servers.test(name.as_deref(), *json).await,
        }
    })?
}

impl Servers {
    /// With those that wait for trust.
    fn all(&self) -> impl Iterator<Item = (&String, &ServerSettings)> {
        let proposed = self.settings.proposal.iter().flat_map(|proposal| &proposal.settings.mcp);
        self.settings.mcp.iter().chain(proposed.filter(|(name, _)| self.is_waiting(name)))
    }

    fn is_waiting(&self, name: &str) -> bool {
        !self.settings.mcp.contains_key(name)
    }

    fn named(&self, name: &str) -> Result<&ServerSettings, Usage> {
        self.all().find(|(known, _)| *known == name).map(|(_, server)| server).ok_or_else(|| {
            let names: Vec<_> = self.all().map(|(name, _)| printable(name)).collect();
            let advice = match names.is_empty() {
                true => "`cowrite mcp add` adds one".into(),
                false => format!("There are: {}", names.join(", ")),
            };
            Usage(format!("No MCP server is named `{}`. {advice}.", printable(name)))
        })
    }

    fn list(&self, as_json: bool) -> anyhow::Result<()> {
        let mut rows = Vec::new();
        for (name, server) in self.all() {
            let status = match (server.disabled, self.is_waiting(name)) {
                (true, _) => "disabled",
                (_, true) => "untrusted",
                _ => "enabled",
            };
            let source = match &server.source {
                ServerSource::User => "user".into(),
                ServerSource::Project => "project".into(),
                ServerSource::Plugin(plugin) => format!("plugin:{plugin}"),
                ServerSource::Editor => "editor".into(),
            };
            let transport = match (server.transport, &server.command) {
                _ if is_only_a_switch(server) => None,
                (Some(Transport::Sse), _) => Some("sse"),
                (Some(Transport::Http), _) | (None, None) => Some("http"),
                _ => Some("stdio"),
            };
            let is_known = address(server).map(|url| self.credentials.knows_server(&url));
            rows.push(json!({
                "name": name,
                "status": status,
                "source": source,
                "transport": transport,
                "target": target(server),
                "signed_in": is_known.unwrap_or(Ok(false))?,
            }));
        }
        let mut out = stdout().lock();
        if as_json {
            return Ok(writeln!(out, "{:#}", Value::from(rows))?);
        }
        if rows.is_empty() {
            writeln!(out, "No MCP servers. `cowrite mcp search` finds one, and `add` adds it.")?;
        }
        let text = |row: &Value, key| printable(row[key].as_str().unwrap_or_default());
        let width = |key| rows.iter().map(|row| text(row, key).chars().count()).max().unwrap_or(0);
        for row in &rows {
            for key in ["name", "status", "source"] {
                write!(out, "{:1$}  ", text(row, key), width(key))?;
            }
            let note = if row["signed_in"] == true { " (signed in)" } else { "" };
            writeln!(out, "{}{note}", text(row, "target"))?;
        }
        if rows.iter().any(|row| row["status"] == "untrusted") {
            writeln!(out, "\n`cowrite trust` lets this project's servers run.")?;
        }
        Ok(())
    }

    async fn remove(&self, name: &str) -> anyhow::Result<()> {
        let server = self.named(name)?;
        if server.source != ServerSource::User {
            return Err(Usage(format!(
                "`{name}` comes from {}. Remove it there, or run `cowrite mcp disable {name}`.",
                origin(server)
            ))
            .into());
        }
        Edit::default().remove(&["mcp", name]).save(&self.dirs)?;
        writeln!(stdout(), "{name}: removed.")?;
        if let Ok(url) = address(server) {
            let sharers = self.all().filter(|it| address(it.1).is_ok_and(|it| it == url));
            if sharers.count() == 1 {
                self.credentials.remove_server(&url).await?;
            }
        }
        Ok(())
    }

    /// For a server of a project or a plugin, the user's table of that name hides it.
    fn disable(&self, name: &str) -> anyhow::Result<()> {
        let scope = match self.named(name)?.source {
            ServerSource::Project => ", in every project that has a server of this name",
            _ => "",
        };
        Edit::default().set(&["mcp", name, "disabled"], true).save(&self.dirs)?;
        Ok(writeln!(stdout(), "{name}: disabled for new sessions{scope}.")?)
    }

    fn enable(&self, name: &str) -> anyhow::Result<()> {
        let server = self.named(name)?;
        if server.source == ServerSource::User {
            let keys = ["mcp", name, "disabled"];
            let keys = if is_only_a_switch(server) { &keys[..2] } else { &keys[..] };
            Edit::default().remove(keys).save(&self.dirs)?;
        } else if server.disabled {
            let origin = origin(server);
            return Err(Usage(format!("`{name}` is disabled in {origin}. Enable it there.")).into());
        }
        let note = if self.is_waiting(name) { ", once you run `cowrite trust`" } else { "" };
        Ok(writeln!(stdout(), "{name}: enabled for new sessions{note}.")?)
    }
}

/// What `disable` writes for a server that is defined elsewhere.
fn is_only_a_switch(server: &ServerSettings) -> bool {
    *server == ServerSettings { disabled: true, ..ServerSettings::default() }
}

fn origin(server: &ServerSettings) -> String {
    match &server.source {
        ServerSource::Plugin(plugin) => format!("the plugin `{plugin}`"),
        _ => "this project's .mcp.json or .cowrite/config.toml".into(),
    }
}

/// Its command line, or its address without the parts that often hold a key.
fn target(server: &ServerSettings) -> String {
    let text = match (&server.command, &server.url) {
        (None, Some(url)) => {
            let url = url.split_once('?').map_or(url.clone(), |(bare, _)| format!("{bare}?…"));
            let mut parts: Vec<_> = url.splitn(4, '/').collect();
            if let Some(host) = parts.get_mut(2) {
                *host = host.rsplit('@').next().unwrap_or_default();
            }
            parts.join("/")
        }
        _ => command_line(server),
    };
    redact::text(&text).into_owned()
}

fn command_line(server: &ServerSettings) -> String {
    let quoted = |word: &String| match word.is_empty() || word.contains([' ', '"', '\'']) {
        true => format!("{word:?}"),
        false => word.clone(),
    };
    server.command.iter().chain(&server.args).map(quoted).collect::<Vec<_>>().join(" ")
}

/// A stranger's text, with whatever could redraw a terminal or fake a line spelled out.
fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '"' | '\'' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    text.chars().map(shown).collect()
}
