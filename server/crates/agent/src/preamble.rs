//! What precedes the messages in every request: the system prompt and the tools.
//!
//! Both are stored, and change only by a rebase, which costs the cache and all earlier reasoning.
//! So the advisors' briefing is written once, and again only when a rebase is due anyway.

use cowrite_config::Mode;
use cowrite_providers::{Message, Part, ToolSpec};

use crate::desk::Desk;
use crate::history::History;
use crate::log::Entry;
use crate::session::Conversation;
use crate::{secrets, system_prompt};

/// Parts the briefing from the rest of the system prompt.
const BRIEFING: &str = "\n\n# Context\n";

/// Brings the model's view up to date, by appending wherever that is possible.
pub(crate) async fn tell(conversation: &mut Conversation, mut news: Vec<Part>, desk: &Desk) {
    desk.await_sources().await;
    conversation.show_notices();
    let (history, mode) = (&conversation.history, desk.mode());
    // A read-only role says so itself, and is not meant to propose a plan.
    let reminder = system_prompt::mode_reminder(history.mode_told, mode)
        .filter(|_| !desk.session.role().is_some_and(|role| role.is_read_only));
    // It differs when the session has been reopened with other settings, or by a newer Cowrite.
    let briefing = history.system.strip_prefix(&standing_prompt(desk));
    let is_current = briefing
        .is_some_and(|rest| rest.starts_with(BRIEFING) || (rest.is_empty() && mode == Mode::Chat));
    if !is_current || history.tools != tools(conversation, Some(&history.tools), desk) {
        rebrief(conversation, desk).await;
    }
    news.extend(fresh_notes(&conversation.history, desk));
    news.extend(reminder.map(Part::text));
    if !news.is_empty() {
        conversation.record(Entry::Message(Message::User { parts: news }));
    }
    if reminder.is_some() {
        conversation.record(Entry::ModeTold(mode));
    }
}

/// Writes the system prompt afresh, from the project as it is now.
pub(crate) async fn rebrief(conversation: &mut Conversation, desk: &Desk) {
    let is_chat = desk.mode() == Mode::Chat;
    let briefing = desk.consult(|advisor| advisor.briefing(desk)).await;
    // Half a briefing would stand for the rest of the session.
    if desk.cancelled().is_cancelled() {
        return;
    }
    let mut system = standing_prompt(desk);
    // Even an empty one, since a prompt without it is written again when `chat` mode ends.
    if !is_chat {
        system = format!("{system}{BRIEFING}{}", briefing.join("\n\n"));
    }
    let tools = tools(conversation, None, desk);
    if conversation.history.system != system || conversation.history.tools != tools {
        conversation.record(Entry::Rebase { system, tools });
    }
}

fn standing_prompt(desk: &Desk) -> String {
    let prompt = system_prompt::build(desk.workspace().project(), &desk.settings().prompt);
    match desk.session.role() {
        Some(role) => format!("{prompt}\n\n{}", role.instructions),
        None => prompt,
    }
}

/// The sources' notes, unless the conversation still holds them.
fn fresh_notes(history: &History, desk: &Desk) -> Vec<Part> {
    let is_fresh = |note: &String| {
        let parts = history.messages.iter().flat_map(|message| match message {
            Message::User { parts } => parts.as_slice(),
            _ => &[],
        });
        let last = parts.rev().find_map(|part| match part {
            Part::Text { text } if text.lines().next() == note.lines().next() => Some(text),
            _ => None,
        });
        last != Some(note)
    };
    let sources = desk.sources().iter().filter(|_| desk.mode() != Mode::Chat);
    (sources.filter_map(|source| source.note(&history.tools, desk)))
        // As it would be stored, or it would never match.
        .map(|note| secrets::redacted(&note).unwrap_or(note))
        .filter(is_fresh)
        .map(Part::text)
        .collect()
}

fn tools(conversation: &Conversation, told: Option<&[ToolSpec]>, desk: &Desk) -> Vec<ToolSpec> {
    // A session that has only ever chatted needs no tools, and may be on a model that has none.
    if desk.mode() == Mode::Chat && conversation.history.tools.is_empty() {
        return Vec::new();
    }
    let mut specs = desk.session.agent.specs(desk.settings());
    specs.retain(|spec| desk.session.has_tool(&spec.name));
    specs.extend(desk.sources().iter().flat_map(|source| source.specs(told, desk)));
    specs
}
