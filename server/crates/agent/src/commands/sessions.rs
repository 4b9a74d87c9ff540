//! `/clear` and `/resume`: they change what the model remembers, and never the user's transcript.

use jiff::tz::TimeZone;
use tokio_util::sync::CancellationToken;

use super::{Command, CommandInfo};
use crate::agent::blocking;
use crate::desk::Desk;
use crate::error::AgentError;
use crate::event::Event;
use crate::history::History;
use crate::log::Entry;
use crate::plan::Task;
use crate::preamble;
use crate::session::{Conversation, Shared};
use crate::store::{SessionId, SessionSummary};

const MOST_LISTED: usize = 20;

pub(super) const CLEAR: Command = Command {
    info: CommandInfo {
        name: "clear",
        description: "Make the model forget this conversation",
        hint: None,
    },
    run: |conversation, _| Box::pin(clear(conversation)),
};

pub(super) const RESUME: Command = Command {
    info: CommandInfo {
        name: "resume",
        description: "List this folder's earlier sessions, or go on from one",
        hint: Some("number, id or words of its title"),
    },
    run: |conversation, which| Box::pin(resume(conversation, which)),
};

async fn clear(conversation: &mut Conversation) -> Result<String, AgentError> {
    conversation.record(Entry::Truncate { keep: 0 });
    conversation.record(Entry::Rewound { turn: 0 });
    conversation.shared.set_tasks(Vec::new());
    let desk = Desk::new(&conversation.shared, &CancellationToken::new());
    // Advisors forget what they have told the model. What they would keep is not wanted.
    desk.consult(|advisor| advisor.on_summary(&desk)).await;
    preamble::rebrief(conversation, &desk).await;
    Ok("The model has forgotten this conversation. Your files are as they were, and `/undo` still \
        works."
        .into())
}

async fn resume(conversation: &mut Conversation, which: &str) -> Result<String, AgentError> {
    let shared = conversation.shared.clone();
    let sessions = earlier_sessions(&shared).await?;
    if sessions.is_empty() {
        return Ok("This folder has no earlier sessions.".into());
    }
    let found = matching(&sessions, which);
    let (&[(_, session)], false) = (&found[..], which.is_empty()) else {
        return Ok(match found.len() {
            0 => format!("No session matches `{which}`.\n\n{}", list(&matching(&sessions, ""))),
            _ => list(&found),
        });
    };
    if !conversation.history.messages.is_empty() {
        return Ok("That would replace this conversation. Start a new thread, or `/clear` this \
                   one, and then resume."
            .into());
    }

    let Ending { history, tasks, last_words } = Ending::of(read_log(&shared, session.id).await?);
    let title = session.title.clone().unwrap_or_default();
    if !conversation.history.has_title {
        conversation.show(Event::Title(title.clone()));
        conversation.record(Entry::Choices(shared.choices()));
    }
    let requests = history.requests_before(history.messages.len() + 1);
    let requests = requests.into_iter().map(Into::into).collect();
    let loose_ends = history.loose_ends();
    let messages = [history.messages, loose_ends].concat();
    conversation.record(Entry::Resumed { messages, requests, mode_told: history.mode_told });
    shared.set_tasks(tasks);
    let quote: String = last_words.lines().map(|line| format!("\n> {line}")).collect();
    Ok(format!("Going on from \"{title}\". That session itself stays as it is.\n{quote}"))
}

/// A session as its log leaves it.
#[derive(Default)]
struct Ending {
    history: History,
    tasks: Vec<Task>,
    last_words: String,
}

impl Ending {
    fn of(entries: Vec<Entry>) -> Self {
        let (mut ending, mut last_message) = (Self::default(), None);
        for entry in entries {
            match &entry {
                Entry::Event(Event::Tasks(tasks)) => ending.tasks.clone_from(tasks),
                Entry::Event(Event::Text { message, text }) => {
                    if last_message.replace(*message) != Some(*message) {
                        ending.last_words.clear();
                    }
                    ending.last_words.push_str(text);
                }
                Entry::Truncate { .. } => ending.last_words.clear(),
                _ => {}
            }
            ending.history.apply(entry);
        }
        ending
    }
}

/// Takes no lock, so the session may be open, here or elsewhere.
pub(super) async fn read_log(shared: &Shared, id: SessionId) -> Result<Vec<Entry>, AgentError> {
    let store = shared.agent.store.clone();
    blocking(move || store.read(id)).await
}

async fn earlier_sessions(shared: &Shared) -> Result<Vec<SessionSummary>, AgentError> {
    let (own, cwd): (SessionId, _) =
        (shared.id().parse()?, shared.workspace.project().cwd().to_owned());
    let wanted = move |it: &SessionSummary| it.id != own && it.title.is_some() && it.cwd == cwd;
    Ok(shared.agent.list(None, wanted).await?.sessions)
}

/// Each with its number in the whole list.
fn matching<'a>(sessions: &'a [SessionSummary], which: &str) -> Vec<(usize, &'a SessionSummary)> {
    let (number, words) = (which.parse::<usize>().ok(), which.to_lowercase());
    let is_meant = |(n, session): &(usize, &SessionSummary)| match number {
        Some(number) => number == *n,
        None => {
            session.id.to_string() == words
                || session.title.iter().any(|title| title.to_lowercase().contains(&words))
        }
    };
    (1..).zip(sessions).filter(is_meant).collect()
}

fn list(sessions: &[(usize, &SessionSummary)]) -> String {
    let zone = TimeZone::system();
    let line = |(number, session): &(usize, &SessionSummary)| {
        let when = session.updated.to_zoned(zone.clone()).strftime("%F %R");
        format!("- `{number}` {} ({when})\n", session.title.as_deref().unwrap_or_default())
    };
    let lines: String = sessions.iter().take(MOST_LISTED).map(line).collect();
    format!("{lines}\n`/resume NUMBER` goes on from one. `/resume WORDS` searches their titles.")
}
