//! `/mcp`, and each server's prompts as commands.

use async_trait::async_trait;
use cowrite_agent::{CommandInfo, Commands, Desk, Response, ToolError};
use cowrite_config::{ServerSettings, ServerSource};
use rmcp::model::{JsonObject, Prompt, PromptArgument};

use super::content::Content;
use super::hub::{Hub, Link};
use super::{names, one_line, peer, tool};
use crate::State;

const MCP: CommandInfo = CommandInfo {
    name: "mcp",
    description: "Show the MCP servers, or connect to them again",
    hint: Some("tools NAME | reconnect NAME | reload"),
};

pub(super) struct McpCommands;

#[async_trait]
impl Commands for McpCommands {
    async fn list(&self, desk: &Desk) -> Vec<CommandInfo<String>> {
        let describe = |(name, link, prompt): (String, Link, Prompt)| {
            let about = prompt.description.as_ref().or(prompt.title.as_ref());
            let about = about.cloned().unwrap_or_else(|| format!("A prompt of {}", link.name));
            let hint = Some(hint(parameters(&prompt))).filter(|hint| !hint.is_empty());
            CommandInfo { name, description: one_line(&about, 120), hint }
        };
        [MCP.into()].into_iter().chain(prompts(desk).into_iter().map(describe)).collect()
    }

    async fn run(&self, name: &str, argument: &str, desk: &Desk) -> Result<Response, ToolError> {
        if name == MCP.name {
            return manage(argument, desk).await.map(Response::Notice);
        }
        let found = prompts(desk).into_iter().find(|(command, ..)| command == name);
        let (_, link, prompt) =
            found.ok_or_else(|| ToolError::new(format!("No server offers `/{name}` now.")))?;
        let arguments = bind(parameters(&prompt), argument).map_err(|problem| {
            ToolError::new(format!("{problem} Type `/{name} {}`.", hint(parameters(&prompt))))
        })?;
        let _attending = link.peer.attend();
        let messages = link.server.prompt(&prompt.name, arguments).await?.messages;
        let content = Content::of_blocks(messages.into_iter().map(|message| message.content));
        Ok(Response::Prompt(content.without_images().bounded(desk.scratch()).await.0))
    }
}

async fn manage(argument: &str, desk: &Desk) -> Result<String, ToolError> {
    let hub = Hub::of(desk);
    hub.follow_settings(desk);
    let link = |name: &str| {
        let found = hub.links().into_iter().find(|link| link.name == name);
        found.ok_or_else(|| ToolError::new(format!("No server `{name}` is on. `/mcp` lists them.")))
    };
    let (verb, name) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    match (verb, name.trim()) {
        ("" | "list", "") => {}
        ("reload", "") => desk.reload_servers()?,
        ("reconnect", "") => (hub.links().iter())
            .filter(|link| !matches!(link.server.state(), State::Ready))
            .for_each(|link| hub.stop(&link.name)),
        ("reconnect", name) => hub.stop(&link(name)?.name),
        ("tools", name) if !name.is_empty() => {
            hub.await_newcomers().await;
            return Ok(tools(&link(name)?));
        }
        _ => return Ok("Give nothing, `tools NAME`, `reconnect NAME` or `reload`.".into()),
    }
    hub.follow_settings(desk);
    hub.await_newcomers().await;
    if verb == "reload" {
        desk.offer_commands().await;
    }
    Ok(status(&hub.links(), desk))
}

fn status(links: &[Link], desk: &Desk) -> String {
    let line = |(name, settings): (String, ServerSettings)| {
        let origin = match settings.source {
            ServerSource::User => "your settings".into(),
            ServerSource::Project => "the project".into(),
            ServerSource::Plugin(plugin) => format!("the plugin {plugin}"),
            ServerSource::Editor => "the editor".into(),
        };
        let link = links.iter().find(|link| link.name == name);
        let state = match link.map(|link| (link.server.state(), link.server.offer())) {
            None => "disabled".into(),
            Some((State::Connecting, _)) => "connecting".into(),
            Some((State::NeedsLogin, _)) => "needs a sign-in".into(),
            Some((State::Failed { .. }, _)) => "failed".into(),
            Some((State::Ready, offer)) => {
                format!("ready (tools: {}, prompts: {})", offer.tools.len(), offer.prompts.len())
            }
        };
        format!("- `{name}`, from {origin}: {state}\n")
    };
    let list: String = desk.servers().into_iter().map(line).collect();
    if list.is_empty() {
        return "There are no MCP servers. Add one with `cowrite mcp add`, or accept a project's \
                with `cowrite trust`. Then type `/mcp reload`."
            .into();
    }
    let troubles = links.iter().filter_map(|link| peer::trouble(&link.name, &link.server.state()));
    [list.trim_end().to_owned()].into_iter().chain(troubles).collect::<Vec<_>>().join("\n\n")
}

fn tools(link: &Link) -> String {
    let line = |tool: &tool::ServerTool| {
        format!("- `{}`: {}", tool.name, one_line(tool.description(), 120))
    };
    match tool::offered_by(link).as_slice() {
        [] => format!("`{}` has offered no tools. `/mcp` shows its state.", link.name),
        tools => tools.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}

/// Each with its command's name.
fn prompts(desk: &Desk) -> Vec<(String, Link, Prompt)> {
    let mut all = Vec::new();
    for link in Hub::of(desk).links() {
        let offer = link.server.offer();
        let own: Vec<_> = offer.prompts.iter().map(|prompt| prompt.name.as_str()).collect();
        let named = names::of_items(&link.prefix, &own).into_iter().zip(&offer.prompts);
        all.extend(named.map(|(name, prompt)| (name, link.clone(), prompt.clone())));
    }
    all
}

fn parameters(prompt: &Prompt) -> &[PromptArgument] {
    prompt.arguments.as_deref().unwrap_or_default()
}

fn hint(parameters: &[PromptArgument]) -> String {
    one_line(&parameters.iter().map(|it| &*it.name).collect::<Vec<_>>().join(" "), 80)
}

/// Values come in order or as `name=value`, in quotes if they have spaces. The last one left takes
/// the rest of the line.
fn bind(parameters: &[PromptArgument], typed: &str) -> Result<JsonObject, String> {
    let (mut bound, mut rest) = (JsonObject::new(), typed.trim());
    while !rest.is_empty() {
        let mut open = parameters.iter().filter(|it| !bound.contains_key(&it.name));
        let is_last = open.clone().count() == 1;
        let named = open
            .clone()
            .find_map(|it| Some((it, rest.strip_prefix(it.name.as_str())?.strip_prefix('=')?)));
        // Surplus words still reach the model, as a part of what the user typed.
        let Some((parameter, text)) = named.or_else(|| Some((open.next()?, rest))) else { break };
        let quoted = ['"', '\''].into_iter().find_map(|it| text.strip_prefix(it)?.split_once(it));
        let (value, after) = match quoted {
            Some((_, after)) if is_last && !after.is_empty() => (text, ""),
            Some(split) => split,
            None if is_last => (text, ""),
            None => text.split_once(char::is_whitespace).unwrap_or((text, "")),
        };
        bound.insert(parameter.name.clone(), value.into());
        rest = after.trim_start();
    }
    match parameters.iter().find(|it| it.required == Some(true) && !bound.contains_key(&it.name)) {
        Some(missing) => Err(format!("`{}` is missing.", missing.name)),
        None => Ok(bound),
    }
}
