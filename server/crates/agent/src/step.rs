//! One step of a turn: a request to the model, and its reply as the user sees it arrive.

use std::time::Duration;

use cowrite_providers::{Completion, Effort, Finish, Message, Model, Part, Request, Usage};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::error::AgentError;
use crate::event::Event;
use crate::ledger;
use crate::log::Entry;
use crate::narrator::Narrator;
use crate::recorder::Recorder;
use crate::session::Conversation;

/// The shortest time between two pieces of a streamed reply. No screen draws faster.
const FRAME: Duration = Duration::from_millis(8);

/// Streams one reply, and gives the model's id with it. `None` means cancelled.
pub(crate) async fn ask_model(
    conversation: &mut Conversation,
    cancel: &CancellationToken,
) -> Result<Option<(String, Completion)>, AgentError> {
    let shared = conversation.shared.clone();
    let Some(lineup) = cancel.run_until_cancelled(shared.lineup()).await.transpose()? else {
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
    let (position, stand_in) = (Some(history.position()), &mut conversation.stand_in);
    let answer = narrate(&shared.recorder, position, &mut shown, |mut narrator| async move {
        cancel.run_until_cancelled(lineup.complete(request, stand_in, &mut narrator)).await
    })
    .await;
    shown.into_iter().for_each(|entry| conversation.history.apply(entry));
    let (model, completion) = match answer {
        None => return Ok(None),
        Some(Ok(answer)) => answer,
        Some(Err(error)) => {
            // Half a reply from a failed request is not something for the model to build on.
            conversation.record(Entry::Truncate { keep: conversation.history.position() });
            return Err(error.into());
        }
    };
    if let Some(tokens) = completion.usage {
        let (window, cost) = (model.context_window(), cost(&*model, tokens));
        let total_cost = ledger::sum([shared.recorder.trail().ledger.cost(), cost]);
        let at = Some(jiff::Timestamp::now());
        conversation.show(Event::Usage { model: model.id(), tokens, window, cost, total_cost, at });
    }
    crate::toolless::explain(conversation, &*model);
    Ok(Some((model.id(), completion)))
}

/// Asks for a summary outside the conversation, with no tools. The user sees only the waits.
pub(crate) async fn ask_aside(
    conversation: &mut Conversation,
    system: &str,
    question: String,
) -> Result<String, AgentError> {
    let shared = conversation.shared.clone();
    let lineup = shared.lineup().await?;
    let request = Request {
        system,
        tools: &[],
        messages: &[Message::User { parts: vec![Part::text(question)] }],
        effort: Effort::Default,
        cache_key: shared.id(),
    };
    let stand_in = &mut conversation.stand_in;
    let complete =
        |mut narrator| async move { lineup.complete(request, stand_in, &mut narrator).await };
    let (model, completion) = narrate(&shared.recorder, None, &mut Vec::new(), complete).await?;
    if let Some(tokens) = completion.usage {
        shared.spend(model.id(), tokens, cost(&*model, tokens));
    }
    if completion.finish == Finish::OutputLimit {
        return Err(AgentError::CutSummary(model.id()));
    }
    let answer = completion.reply.text();
    if answer.trim().is_empty() || completion.finish == Finish::Refusal {
        return Err(AgentError::EmptyReply(model.id()));
    }
    Ok(answer)
}

fn cost(model: &dyn Model, tokens: Usage) -> Option<f64> {
    Some(tokens.cost(&model.info().price?))
}

/// Records text as it arrives, and keeps what was recorded in `shown`.
async fn narrate<'a, F: Future>(
    recorder: &'a Recorder,
    position: Option<usize>,
    shown: &mut Vec<Entry>,
    complete: impl FnOnce(Narrator<'a>) -> F,
) -> F::Output {
    let (sender, mut entries) = mpsc::unbounded_channel();
    let ended = CancellationToken::new();
    let completing = async {
        let _ends = ended.drop_guard_ref();
        complete(Narrator::new(recorder, sender, position)).await
    };
    let showing = async {
        let mut batch = Vec::new();
        while entries.recv_many(&mut batch, usize::MAX).await > 0 {
            // Deltas that arrived together cost one write and one frame.
            batch.dedup_by(join_text);
            for entry in batch.drain(..) {
                recorder.record(&entry);
                shown.push(entry);
            }
            // Neither the first words nor the last wait for this.
            _ = timeout(FRAME, ended.cancelled()).await;
        }
    };
    tokio::join!(completing, showing).0
}

fn join_text(later: &mut Entry, earlier: &mut Entry) -> bool {
    let (Entry::Event(later), Entry::Event(earlier)) = (later, earlier) else { return false };
    match (later, earlier) {
        (Event::Text { text: more, .. }, Event::Text { text, .. })
        | (Event::Thought { text: more, .. }, Event::Thought { text, .. }) => {
            text.push_str(more);
            true
        }
        _ => false,
    }
}
