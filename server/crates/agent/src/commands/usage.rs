//! `/context`, `/compact` and `/cost`: what fills the model's window, and what it has cost.

use std::fmt::Write;

use cowrite_providers::{Message, Usage};

use super::{Command, CommandInfo};
use crate::budget;
use crate::error::AgentError;
use crate::ledger::{Account, Ledger};
use crate::session::Conversation;

pub(super) const CONTEXT: Command = Command {
    info: CommandInfo {
        name: "context",
        description: "Show what fills the model's window",
        hint: None,
    },
    run: |conversation, _| Box::pin(context(conversation)),
};

pub(super) const COMPACT: CommandInfo = CommandInfo {
    name: "compact",
    description: "Replace the model's view of the conversation with a summary",
    hint: Some("what to keep"),
};

pub(super) const COST: Command = Command {
    info: CommandInfo {
        name: "cost",
        description: "Show this session's tokens and their cost",
        hint: None,
    },
    run: |conversation, _| {
        Box::pin(async { Ok(cost(&conversation.shared.recorder.trail().ledger)) })
    },
};

async fn context(conversation: &mut Conversation) -> Result<String, AgentError> {
    let window = conversation.shared.lineup().await?.first().context_window();
    let history = &conversation.history;
    if history.messages.is_empty() {
        return Ok(format!("The conversation is empty. The window holds {window} tokens."));
    }
    let (mut user, mut replies, mut results) = (0, 0, 0);
    for message in &history.messages {
        *match message {
            Message::User { .. } => &mut user,
            Message::Assistant(_) => &mut replies,
            Message::Tool(_) => &mut results,
        } += budget::tokens(std::slice::from_ref(message));
    }
    let (system, used) = (budget::preamble_tokens(&history.system, &[]), history.estimate());
    Ok(format!(
        "About {used} of {window} tokens are in use ({}%). By estimate:\n\n\
         - System prompt and instructions: {system}\n- {} tools: {}\n\
         - Your messages and attachments: {user}\n- The model's replies: {replies}\n\
         - Tool results: {results}\n\nRoom is made at 80%, or now with `/compact`.",
        used * 100 / window.max(1),
        history.tools.len(),
        history.preamble_tokens - system,
    ))
}

fn cost(ledger: &Ledger) -> String {
    if ledger.by_model.is_empty() {
        return "No model has reported any use yet.".into();
    }
    let mut table = String::from(
        "| Model | Requests | Input | From cache | To cache | Output | Cost |\n|---|--:|--:|--:|--:|--:|--:|\n",
    );
    for (model, Account { requests, tokens, cost }) in &ledger.by_model {
        let Usage { input, cache_read, cache_write, output } = tokens;
        let cost = cost.map_or("price unknown".into(), |cost| format!("${cost:.4}"));
        let _ = writeln!(
            table,
            "| `{model}` | {requests} | {input} | {cache_read} | {cache_write} | {output} | {cost} |"
        );
    }
    if let Some(total) = ledger.cost() {
        let _ =
            write!(table, "\n${total:.4} in all at list prices, with summaries and sub-agents.");
    }
    table
}
