//! Slash commands: prompts that Cowrite answers itself, or makes a longer prompt of.

mod choose;
mod config;
mod export;
mod journal;
mod permissions;
mod retry;
mod sessions;
mod sign_in;
mod status;
mod usage;

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_providers::Part;
use futures::future::BoxFuture;
use serde_json::Value;
pub(crate) use sign_in::without_keys;
use tokio_util::sync::CancellationToken;

use crate::desk::Desk;
use crate::error::AgentError;
use crate::prompt::PromptBlock;
use crate::session::{Conversation, Shared};
use crate::tool::ToolError;
use crate::turn::Stop;
use crate::{budget, call, mention};

/// What a front end lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandInfo<S = &'static str> {
    pub name: S,
    pub description: S,
    /// What may follow the name.
    pub hint: Option<S>,
}

impl From<CommandInfo> for CommandInfo<String> {
    fn from(CommandInfo { name, description, hint }: CommandInfo) -> Self {
        Self { name: name.into(), description: description.into(), hint: hint.map(Into::into) }
    }
}

/// Commands that a feature brings. None can take the name of a built-in one, or an earlier one's.
#[async_trait]
pub trait Commands: Send + Sync {
    async fn list(&self, desk: &Desk) -> Vec<CommandInfo<String>>;

    /// Whether an argument is free text, in which a mention stands for its path.
    fn takes_mentions(&self) -> bool {
        false
    }

    /// A cancel drops this future.
    async fn run(&self, name: &str, argument: &str, desk: &Desk) -> Result<Response, ToolError>;
}

pub enum Response {
    /// Markdown for the user.
    Notice(String),
    /// What the model is asked, after the user's own words.
    Prompt(String),
}

/// Markdown for the user.
type Reply<'a> = BoxFuture<'a, Result<String, AgentError>>;

struct Command {
    info: CommandInfo,
    run: for<'a> fn(&'a mut Conversation, &'a str) -> Reply<'a>,
}

const HELP: CommandInfo =
    CommandInfo { name: "help", description: "List the commands", hint: None };

const COMMANDS: &[Command] = &[
    choose::MODEL,
    choose::MODE,
    choose::EFFORT,
    status::STATUS,
    config::CONFIG,
    sessions::CLEAR,
    sessions::RESUME,
    export::EXPORT,
    usage::CONTEXT,
    usage::COST,
    journal::DIFF,
    journal::UNDO,
    journal::REDO,
    journal::CHECKPOINT,
    journal::CHECKPOINTS,
    journal::RESTORE,
    journal::REWIND,
    permissions::RULES,
    permissions::PERMISSIONS,
    sign_in::CONNECT,
    sign_in::AUTH,
    sign_in::LOGOUT,
];

#[derive(Clone)]
enum Target {
    Help,
    Retry,
    Compact,
    BuiltIn(&'static Command),
    Tool { name: String, arguments: fn(&str) -> Value },
    Feature(Arc<dyn Commands>),
}

async fn targets(desk: &Desk) -> Vec<(CommandInfo<String>, Target)> {
    let agent = &desk.session.agent;
    let built_in = COMMANDS.iter().map(|command| (command.info, Target::BuiltIn(command)));
    let of_tools = (agent.slash_commands())
        .map(|(tool, (info, arguments))| (info, Target::Tool { name: tool.into(), arguments }));
    let fixed = ([(HELP, Target::Help)].into_iter().chain(built_in))
        .chain([(retry::INFO, Target::Retry), (usage::COMPACT, Target::Compact)])
        .chain(of_tools);
    let mut targets: Vec<(CommandInfo<String>, _)> =
        fixed.map(|(info, target)| (info.into(), target)).collect();
    for feature in &agent.commands {
        for info in feature.list(desk).await {
            if !targets.iter().any(|(earlier, _)| earlier.name == info.name) {
                targets.push((info, Target::Feature(feature.clone())));
            }
        }
    }
    targets
}

pub(crate) async fn available(desk: &Desk) -> Vec<CommandInfo<String>> {
    targets(desk).await.into_iter().map(|(info, _)| info).collect()
}

async fn help(desk: &Desk) -> String {
    let line = |CommandInfo { name, description, hint }| {
        let hint = hint.map(|hint| format!(" [{hint}]")).unwrap_or_default();
        format!("- `/{name}{hint}`: {description}")
    };
    available(desk).await.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) struct Invocation {
    name: String,
    argument: String,
    target: Target,
}

/// What may be a command.
pub(crate) struct Named<'a> {
    pub(crate) name: &'a str,
    /// Of the name's own block.
    rest: &'a str,
    following: &'a [PromptBlock],
}

/// It looks in every text block, because some clients put context before what the user typed, but
/// not in the rest of a sentence that a mention has split.
pub(crate) fn named(blocks: &[PromptBlock]) -> impl Iterator<Item = Named<'_>> {
    blocks.iter().enumerate().filter_map(|(index, block)| {
        let text = block.text()?;
        let follows_mention = blocks[..index].last().is_some_and(|last| last.text().is_none());
        if follows_mention && text.starts_with(' ') {
            return None;
        }
        let text = text.trim_start().strip_prefix('/')?;
        let (name, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        Some(Named { name, rest, following: &blocks[index + 1..] })
    })
}

/// A path as it was meant. It needs no quotes, but people put them around one with spaces.
pub fn unquoted(path: &str) -> &str {
    let inside = |quote| path.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\''].into_iter().find_map(inside).unwrap_or(path)
}

impl Named<'_> {
    /// The argument with the path of each mention in its place. What a client merely appends, such
    /// as the open file, has no space before it.
    fn with_mentions(&self, session: &Shared) -> String {
        let (mut argument, mut follows_mention) = (self.rest.to_owned(), false);
        for block in self.following {
            match block {
                PromptBlock::Text(text) if follows_mention => argument += text,
                PromptBlock::Link { name, .. } if self.rest.contains(&format!("@{name}")) => break,
                PromptBlock::Link { uri, .. } | PromptBlock::Attachment { uri, .. }
                    if argument.ends_with([' ', '(']) =>
                {
                    let path = mention::label(uri, session);
                    argument += &if path.contains(' ') { format!("\"{path}\"") } else { path };
                }
                _ => break,
            }
            follows_mention = block.text().is_none();
        }
        argument
    }
}

/// An unknown name is left for the model: it may well be a path.
pub(crate) async fn find(blocks: &[PromptBlock], desk: &Desk) -> Option<Invocation> {
    named(blocks).next()?;
    if let Some(known) = find_known(blocks, desk).await {
        return Some(known);
    }
    // It may be the command of a server that is still connecting.
    desk.await_sources().await;
    let names: Vec<_> = named(blocks).map(|named| named.name).collect();
    for source in desk.sources() {
        for name in &names {
            desk.cancelled().run_until_cancelled(source.await_command(name, desk)).await;
        }
    }
    find_known(blocks, desk).await
}

async fn find_known(blocks: &[PromptBlock], desk: &Desk) -> Option<Invocation> {
    let targets = targets(desk).await;
    named(blocks).find_map(|named| {
        let (_, target) = targets.iter().find(|(info, _)| info.name == named.name)?;
        let argument = match target {
            Target::Compact => named.with_mentions(&desk.session),
            Target::Feature(feature) if feature.takes_mentions() => {
                named.with_mentions(&desk.session)
            }
            _ => named.rest.into(),
        };
        Some(Invocation {
            name: named.name.into(),
            argument: argument.trim().into(),
            target: target.clone(),
        })
    })
}

impl Invocation {
    pub(crate) async fn run(
        self,
        conversation: &mut Conversation,
        blocks: Vec<PromptBlock>,
        cancel: &CancellationToken,
    ) -> Result<Stop, AgentError> {
        let (desk, argument) = (Desk::new(&conversation.shared, cancel), &self.argument);
        let reply = match self.target {
            Target::Help => Ok(help(&desk).await),
            Target::Retry => return retry::run(conversation, cancel).await,
            Target::Compact => {
                let compacting = budget::compact(conversation, argument, &desk);
                let Some(reply) = cancel.run_until_cancelled(compacting).await else {
                    return Ok(Stop::Cancelled);
                };
                reply
            }
            Target::Tool { name, arguments } => {
                call::run_for_user(conversation, &name, arguments(argument), &desk).await;
                return Ok(Stop::Done);
            }
            Target::BuiltIn(command) => {
                // It waits for a browser. The others must not be left half done.
                let can_stop = command.info == sign_in::CONNECT.info;
                tokio::select! {
                    reply = (command.run)(conversation, argument) => reply,
                    () = cancel.cancelled(), if can_stop => return Ok(Stop::Cancelled),
                }
            }
            Target::Feature(feature) => {
                match cancel.run_until_cancelled(feature.run(&self.name, argument, &desk)).await {
                    None => return Ok(Stop::Cancelled),
                    Some(Ok(Response::Prompt(text))) => {
                        return conversation.work_on(&blocks, vec![Part::text(text)], cancel).await;
                    }
                    Some(Ok(Response::Notice(text))) => Ok(text),
                    Some(Err(error)) => Ok(error.message),
                }
            }
        };
        match reply {
            Ok(text) | Err(AgentError::Invalid(text)) => conversation.notice(text),
            Err(error) => return Err(error),
        }
        Ok(Stop::Done)
    }
}
