//! `cowrite mcp add`. It runs nothing, and what the registry proposes is saved only once agreed to.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Write, stdout};

use anyhow::anyhow;
use cowrite_config::{Edit, ServerSettings, ServerSource, Transport};
use cowrite_mcp::registry::Registry;
use serde_json::{Value, json};

use super::{Servers, command_line, printable};
use crate::commands::agrees;
use crate::exit::Usage;

const EXAMPLES: &str = "Examples:
  cowrite mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  cowrite mcp add docs https://mcp.example.com/mcp --header 'X-Key: ${DOCS_KEY}'
  cowrite mcp add com.example/weather";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Your name for it, or only its name in the registry
    name: String,
    /// Its address, or its name in the registry
    #[arg(conflicts_with = "command")]
    source: Option<String>,
    /// The command that starts it
    #[arg(last = true)]
    command: Vec<String>,
    /// A variable for its command
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for its address
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The address speaks the older SSE transport
    #[arg(long)]
    sse: bool,
    /// The OAuth client to sign in as, where the server registers none by itself
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Take the registry's package, even if the server is hosted too
    #[arg(long)]
    local: bool,
    /// Save what the registry proposes without asking
    #[arg(long, short)]
    yes: bool,
    /// Replace your server of that name
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub(super) async fn run(&self, servers: &Servers) -> anyhow::Result<()> {
        let (name, source) = match (&self.source, self.name.rsplit_once('/')) {
            (None, Some((_, last))) if self.command.is_empty() && !self.name.contains("://") => {
                (last.replace('.', "-"), Some(&self.name))
            }
            _ => (self.name.clone(), self.source.as_ref()),
        };
        self.check(&name, servers)?;
        let is_address =
            |it: &str| ["http://", "https://", "${"].iter().any(|to| it.starts_with(to));
        let listed = source.filter(|source| !is_address(source));
        let mut server = match listed {
            Some(listed) => self.look_up(&name, listed, servers).await?,
            None => ServerSettings {
                url: source.cloned(),
                command: self.command.first().cloned(),
                args: self.command.iter().skip(1).cloned().collect(),
                ..ServerSettings::default()
            },
        };
        self.complete(&mut server)?;
        show(&name, &server, listed.is_some())?;
        anyhow::ensure!(
            listed.is_none()
                || self.yes
                || agrees("The registry does not vet servers. Add it?").await?,
            "Nothing was saved. `--yes` saves it without asking."
        );
        Edit::default().set(&["mcp", &name], table(&server)).save(&servers.dirs)?;
        let file = servers.settings.user_file.display();
        Ok(writeln!(stdout(), "Saved in {file}. `cowrite mcp test {name}` tries it.")?)
    }

    fn check(&self, name: &str, servers: &Servers) -> Result<(), Usage> {
        let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !(1..=64).contains(&name.len()) || !name.bytes().all(is_fit) {
            return Err(Usage(format!(
                "Begin with a name for the server: up to 64 letters, digits, `-` and `_`.\n{EXAMPLES}"
            )));
        }
        if !self.force && servers.named(name).is_ok_and(|it| it.source == ServerSource::User) {
            return Err(Usage(format!(
                "You already have a server `{name}`. Give another name, or `--force` to replace it."
            )));
        }
        Ok(())
    }

    async fn look_up(
        &self,
        name: &str,
        listed: &str,
        servers: &Servers,
    ) -> anyhow::Result<ServerSettings> {
        // It may be a mistyped command or address, which the registry should not be sent.
        let is_listed = |(space, rest): (&str, &str)| {
            space.contains('.') && !space.starts_with('.') && !rest.contains('/')
        };
        if listed.contains([':', ' ', '?']) || !listed.split_once('/').is_some_and(is_listed) {
            return Err(Usage(format!(
                "That is neither an http(s) address nor a name in the registry. A command goes \
                 after `--`.\n{EXAMPLES}"
            ))
            .into());
        }
        let registry = Registry::new(&servers.settings).map_err(anyhow::Error::msg)?;
        let entry = registry.entry(listed).await.map_err(anyhow::Error::msg)?.ok_or_else(|| {
            Usage(format!("The registry has no `{listed}`. `cowrite mcp search` finds names."))
        })?;
        let note = if entry.is_deprecated { " (deprecated)" } else { "" };
        let about = format!("{} {}{note}: {}", entry.name, entry.version, entry.description);
        writeln!(stdout(), "{}", printable(&about))?;
        entry.settings(name, self.local).ok_or_else(|| {
            anyhow!(
                "Cowrite cannot set up `{listed}` from what it offers ({}). Install it as its \
                 authors say, then run `cowrite mcp add {name} -- COMMAND`.",
                printable(&entry.kinds().join(", "))
            )
        })
    }

    /// Applies the flags, and refuses what could never connect.
    fn complete(&self, server: &mut ServerSettings) -> Result<(), Usage> {
        let has_http_flags = !self.header.is_empty() || self.sse || self.client_id.is_some();
        let problem = match (&server.command, &server.url) {
            (None, None) => Some("Give the server's address, or its command after `--`."),
            (Some(command), _) if command.trim().is_empty() => Some("The command is empty."),
            (Some(_), _) if has_http_flags => {
                Some("`--header`, `--sse` and `--client-id` are for a server with an address.")
            }
            (_, Some(_)) if !self.env.is_empty() => Some("`--env` is for a server with a command."),
            (_, Some(url))
                if !url.contains("${") && cowrite_mcp::manage::address(server).is_err() =>
            {
                Some("That is not a valid http(s) address.")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(Usage(format!("{problem}\n{EXAMPLES}")));
        }
        for (name, value) in pairs(&self.env, '=', "--env NAME=VALUE")? {
            // A container sees only the variables that are named before its image.
            let is_new = server.env.insert(name.clone(), value).is_none();
            if is_new && self.command.is_empty() && server.command.as_deref() == Some("docker") {
                server.args.splice(1..1, ["-e".into(), name]);
            }
        }
        for (name, value) in pairs(&self.header, ':', "--header 'NAME: VALUE'")? {
            server.headers.retain(|known, _| !known.eq_ignore_ascii_case(&name));
            server.headers.insert(name, value.trim().into());
        }
        server.transport = self.sse.then_some(Transport::Sse).or(server.transport);
        server.oauth.client_id.clone_from(&self.client_id);
        Ok(())
    }
}

/// The error does not quote the text, which may be a key.
fn pairs(texts: &[String], divider: char, form: &str) -> Result<BTreeMap<String, String>, Usage> {
    let pair = |text: &String| {
        let (name, value) = text.split_once(divider)?;
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic());
        is_name.then(|| (name.into(), value.into()))
    };
    texts
        .iter()
        .map(pair)
        .collect::<Option<_>>()
        .ok_or_else(|| Usage(format!("Write it as {form}.")))
}

/// A stranger's values are shown whole. The user's own may be keys.
fn show(name: &str, server: &ServerSettings, is_foreign: bool) -> std::io::Result<()> {
    let mut lines = vec![match &server.url {
        Some(url) => format!("{name} connects to: {url}"),
        None => format!("{name} runs: {}", command_line(server)),
    }];
    for (kind, values) in [("variable", &server.env), ("header", &server.headers)] {
        lines.extend(values.iter().map(|(key, value)| {
            let value = if is_foreign || value.contains("${") { value } else { "(hidden)" };
            format!("  with the {kind} {key} = {value}")
        }));
    }
    let references = lines.iter().flat_map(|line| line.split("${").skip(1));
    let read: BTreeSet<_> = references.filter_map(|rest| rest.split(['}', ':']).next()).collect();
    let read = read.into_iter().collect::<Vec<_>>().join(", ");
    if !read.is_empty() {
        lines.push(format!("It is given these from your environment: {read}"));
    }
    lines.iter().try_for_each(|line| writeln!(stdout(), "{}", printable(line)))
}

fn table(server: &ServerSettings) -> Value {
    let table = json!({
        "command": server.command,
        "args": (!server.args.is_empty()).then_some(&server.args),
        "url": server.url,
        "transport": (server.transport == Some(Transport::Sse)).then_some("sse"),
        "env": (!server.env.is_empty()).then_some(&server.env),
        "headers": (!server.headers.is_empty()).then_some(&server.headers),
        "oauth": server.oauth.client_id.as_ref().map(|id| json!({"client_id": id})),
    });
    let fields = table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    fields.map(|(key, value)| (key.clone(), value.clone())).collect()
}
