//! Slash commands: prompts that Cowrite answers itself. Only `/retry` goes on to the model.

mod choose;
mod journal;
mod permissions;
mod retry;
mod sign_in;
mod status;

use futures::future::BoxFuture;
use serde_json::Value;
pub(crate) use sign_in::without_keys;
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::call;
use crate::error::AgentError;
use crate::prompt::PromptBlock;
use crate::session::Conversation;
use crate::turn::Stop;

/// What a front end lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandInfo {
    pub name: &'static str,
    pub description: &'static str,
    /// What may follow the name.
    pub hint: Option<&'static str>,
}

/// Markdown for the user.
type Reply<'a> = BoxFuture<'a, Result<String, AgentError>>;

struct Command {
    info: CommandInfo,
    run: for<'a> fn(&'a mut Conversation, &'a str) -> Reply<'a>,
}

const HELP: Command = Command {
    info: CommandInfo { name: "help", description: "List the commands", hint: None },
    run: |conversation, _| Box::pin(async { Ok(help(&conversation.shared.agent)) }),
};

const COMMANDS: &[Command] = &[
    HELP,
    choose::MODEL,
    choose::MODE,
    choose::EFFORT,
    status::STATUS,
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

pub(crate) fn available(agent: &Agent) -> Vec<CommandInfo> {
    let of_tools = agent.slash_commands().map(|(_, (info, _))| info);
    COMMANDS.iter().map(|command| command.info).chain([retry::INFO]).chain(of_tools).collect()
}

fn help(agent: &Agent) -> String {
    let line = |CommandInfo { name, description, hint }: CommandInfo| {
        let hint = hint.map(|hint| format!(" [{hint}]")).unwrap_or_default();
        format!("- `/{name}{hint}`: {description}")
    };
    available(agent).into_iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) struct Invocation(Target);

enum Target {
    Retry,
    BuiltIn { command: &'static Command, argument: String },
    Tool { name: String, arguments: Value },
}

/// Looks in every text block, because some clients put context before what the user typed. An
/// unknown name is left for the model: it may well be a path.
pub(crate) fn find(blocks: &[PromptBlock], agent: &Agent) -> Option<Invocation> {
    blocks.iter().filter_map(PromptBlock::text).find_map(|text| {
        let text = text.trim().strip_prefix('/')?;
        let (name, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let argument = argument.trim();
        if name == retry::INFO.name {
            return Some(Invocation(Target::Retry));
        }
        if let Some(command) = COMMANDS.iter().find(|command| command.info.name == name) {
            return Some(Invocation(Target::BuiltIn { command, argument: argument.into() }));
        }
        let (tool, (_, arguments)) =
            agent.slash_commands().find(|(_, (info, _))| info.name == name)?;
        Some(Invocation(Target::Tool { name: tool.into(), arguments: arguments(argument) }))
    })
}

impl Invocation {
    pub(crate) async fn run(
        self,
        conversation: &mut Conversation,
        cancel: &CancellationToken,
    ) -> Result<Stop, AgentError> {
        match self.0 {
            Target::Retry => return retry::run(conversation, cancel).await,
            Target::Tool { name, arguments } => {
                call::run_for_user(conversation, &name, arguments, cancel).await
            }
            Target::BuiltIn { command, argument } => {
                // It waits for a browser. The others must not be left half done.
                let can_stop = command.info == sign_in::CONNECT.info;
                let reply = tokio::select! {
                    reply = (command.run)(conversation, &argument) => reply,
                    () = cancel.cancelled(), if can_stop => return Ok(Stop::Cancelled),
                };
                let reply = match reply {
                    Err(AgentError::Invalid(correction)) => correction,
                    reply => reply?,
                };
                conversation.notice(reply);
            }
        }
        Ok(Stop::Done)
    }
}
