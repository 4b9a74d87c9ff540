//! Slash commands: prompts that Cowrite answers itself, with no model request.

mod choose;
mod journal;

use futures::future::BoxFuture;

use crate::error::AgentError;
use crate::prompt::PromptBlock;
use crate::session::Conversation;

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
    run: |_, _| Box::pin(async { Ok(help()) }),
};

const COMMANDS: &[Command] = &[
    HELP,
    choose::MODEL,
    choose::MODE,
    choose::EFFORT,
    journal::DIFF,
    journal::UNDO,
    journal::REDO,
    journal::CHECKPOINT,
    journal::CHECKPOINTS,
    journal::RESTORE,
    journal::REWIND,
];

pub(crate) fn available() -> Vec<CommandInfo> {
    COMMANDS.iter().map(|command| command.info).collect()
}

fn help() -> String {
    let line = |CommandInfo { name, description, hint }: CommandInfo| {
        let hint = hint.map(|hint| format!(" [{hint}]")).unwrap_or_default();
        format!("- `/{name}{hint}`: {description}")
    };
    available().into_iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) struct Invocation {
    command: &'static Command,
    argument: String,
}

/// Looks in every text block, because some clients put context before what the user typed. An
/// unknown name is left for the model: it may well be a path.
pub(crate) fn find(blocks: &[PromptBlock]) -> Option<Invocation> {
    blocks.iter().filter_map(PromptBlock::text).find_map(|text| {
        let text = text.trim().strip_prefix('/')?;
        let (name, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let command = COMMANDS.iter().find(|command| command.info.name == name)?;
        Some(Invocation { command, argument: argument.trim().to_owned() })
    })
}

impl Invocation {
    pub(crate) async fn run(self, conversation: &mut Conversation) -> Result<(), AgentError> {
        let reply = match (self.command.run)(conversation, &self.argument).await {
            Err(AgentError::Invalid(correction)) => correction,
            reply => reply?,
        };
        conversation.notice(reply);
        Ok(())
    }
}
