//! The loop: ask the model, run its calls, and repeat until it has nothing more to call.

use cowrite_config::Mode;
use cowrite_providers::{Block, Completion, Delta, Finish, Message, Model, Part, Request};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::error::AgentError;
use crate::event::Event;
use crate::log::Entry;
use crate::recorder::Recorder;
use crate::secrets::TextStream;
use crate::session::Conversation;
use crate::{call, system_prompt};

const MAX_STEPS: usize = 500;

/// Why a turn ended. A failure is an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Done,
    Cancelled,
    OutputLimit,
    StepLimit,
    /// The model declined, and the whole turn has left its history.
    Refusal,
}

/// May leave loose ends in the history, which the caller ties up.
pub(crate) async fn run(
    conversation: &mut Conversation,
    mut news: Vec<Part>,
    cancel: &CancellationToken,
) -> Result<Stop, AgentError> {
    let start = conversation.history.messages.len();
    for step in 0..MAX_STEPS {
        tell(conversation, std::mem::take(&mut news));
        conversation.shared.recorder.check()?;
        let Some((model, completion)) = ask_model(conversation, cancel).await? else {
            return Ok(Stop::Cancelled);
        };
        let Completion { reply, finish, .. } = completion;
        if finish == Finish::Refusal {
            conversation.record(Entry::Truncate { keep: start });
            return Ok(Stop::Refusal);
        }

        let calls: Vec<_> = reply.tool_calls().cloned().collect();
        if reply.blocks.iter().any(says_something) {
            conversation.record(Entry::Message(Message::Assistant(reply)));
        } else if step == 0 && finish == Finish::Done {
            return Err(AgentError::EmptyReply(model));
        }
        if calls.is_empty() {
            return Ok(if finish == Finish::OutputLimit { Stop::OutputLimit } else { Stop::Done });
        }

        for call in &calls {
            let rejected = call::run(conversation, call, cancel).await;
            if cancel.is_cancelled() {
                return Ok(Stop::Cancelled);
            }
            if rejected {
                conversation.notice("Stopped. Tell me why, or what to do instead.");
                return Ok(Stop::Done);
            }
        }
    }
    conversation.notice(format!("Stopped after {MAX_STEPS} steps. Say \"continue\" to go on."));
    Ok(Stop::StepLimit)
}

fn says_something(block: &Block) -> bool {
    match block {
        Block::Text { text, .. } => !text.trim().is_empty(),
        Block::ToolCall(_) => true,
        Block::Reasoning { .. } => false,
    }
}

/// Brings the model's view up to date, by appending wherever that is possible.
fn tell(conversation: &mut Conversation, mut news: Vec<Part>) {
    let shared = conversation.shared.clone();
    let mode = shared.choices().mode;
    let history = &conversation.history;
    // A session that has only ever chatted needs no tools, and may be on a model that has none.
    let tools = if mode == Mode::Chat && history.tools.is_empty() {
        Vec::new()
    } else {
        shared.agent.specs(&shared.settings())
    };
    let reminder = system_prompt::mode_reminder(history.mode_told, mode);
    // It differs only when the session has been reopened on other folders, or by a newer Cowrite.
    let system = system_prompt::build(shared.workspace.project());
    if history.system != system || history.tools != tools {
        conversation.record(Entry::Rebase { system, tools });
    }
    news.extend(reminder.map(Part::text));
    if !news.is_empty() {
        conversation.record(Entry::Message(Message::User { parts: news }));
    }
    if reminder.is_some() {
        conversation.record(Entry::ModeTold(mode));
    }
}

/// Streams one reply, and gives the model's id with it. `None` means cancelled.
async fn ask_model(
    conversation: &mut Conversation,
    cancel: &CancellationToken,
) -> Result<Option<(String, Completion)>, AgentError> {
    let shared = conversation.shared.clone();
    let Some(model) = cancel.run_until_cancelled(shared.open_model()).await.transpose()? else {
        return Ok(None);
    };
    let history = &conversation.history;
    let request = Request {
        system: &history.system,
        tools: &history.tools,
        messages: &history.messages,
        effort: shared.choices().effort,
        cache_key: shared.id(),
    };
    let mut shown = Vec::new();
    let streamed = stream(&*model, request, &shared.recorder, &mut shown);
    let completion = cancel.run_until_cancelled(streamed).await;
    shown.into_iter().for_each(|entry| conversation.history.apply(entry));
    let completion = match completion {
        None => return Ok(None),
        Some(Ok(completion)) => completion,
        Some(Err(error)) => {
            // Half a reply from a failed request is not something for the model to build on.
            conversation.record(Entry::Truncate { keep: conversation.history.messages.len() });
            return Err(error);
        }
    };
    let origin = model.origin();
    let id = format!("{}/{}", origin.provider, origin.model);
    if let Some(tokens) = completion.usage {
        let window = model.context_window();
        conversation.show(Event::Usage { model: id.clone(), tokens, window });
    }
    Ok(Some((id, completion)))
}

/// Records text as it arrives, and keeps what was recorded in `shown`.
async fn stream(
    model: &dyn Model,
    request: Request<'_>,
    recorder: &Recorder,
    shown: &mut Vec<Entry>,
) -> Result<Completion, AgentError> {
    let (text_id, thought_id) = (recorder.next_id(), recorder.next_id());
    let (sender, mut deltas) = mpsc::unbounded_channel();
    let completing = async move {
        let send = |message, text: String| {
            if text.is_empty() {
                return;
            }
            // The receiver outlives this future.
            let _ = sender.send(if message == text_id {
                Event::Text { message, text }
            } else {
                Event::Thought { message, text }
            });
        };
        let (mut said, mut thought) = (TextStream::default(), TextStream::default());
        let mut on_delta = |delta: Delta<'_>| match delta {
            Delta::Text(text) => {
                send(thought_id, thought.finish());
                send(text_id, said.push(text));
            }
            Delta::Reasoning(text) => {
                send(text_id, said.finish());
                send(thought_id, thought.push(text));
            }
        };
        let completion = model.complete(request, &mut on_delta).await?;
        send(thought_id, thought.finish());
        send(text_id, said.finish());
        Ok::<_, AgentError>(completion)
    };
    let showing = async {
        let mut batch = Vec::new();
        while deltas.recv_many(&mut batch, usize::MAX).await > 0 {
            // Deltas that arrived together cost one write and one frame.
            batch.dedup_by(join_text);
            for entry in batch.drain(..).map(Entry::Event) {
                recorder.record(&entry);
                shown.push(entry);
            }
        }
    };
    tokio::join!(completing, showing).0
}

fn join_text(later: &mut Event, earlier: &mut Event) -> bool {
    match (later, earlier) {
        (Event::Text { text: more, .. }, Event::Text { text, .. })
        | (Event::Thought { text: more, .. }, Event::Thought { text, .. }) => {
            text.push_str(more);
            true
        }
        _ => false,
    }
}
