//! Keeps provider keys out of a session, without letting their stand-in reach the user's files.

use std::borrow::Cow;

use cowrite_config::redact::{self, MARK};
use cowrite_providers::{Block, Message, Part};
use cowrite_workspace::{Change, Step};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::log::Entry;
use crate::tool::ToolError;

/// A copy with each key replaced. `None` if it holds none.
pub(crate) fn redacted<T: Serialize + DeserializeOwned>(value: &T) -> Option<T> {
    match redact::json(&serde_json::to_string(value).ok()?) {
        Cow::Borrowed(_) => None,
        Cow::Owned(json) => serde_json::from_str(&json).ok(),
    }
}

/// The entry as it may be stored, shown and sent to a model.
pub(crate) fn without_keys(entry: &Entry) -> Cow<'_, Entry> {
    let Some(mut safe) = redacted(entry) else { return Cow::Borrowed(entry) };
    match (&mut safe, entry) {
        (Entry::Message(Message::Tool(result)), _) => result.parts.push(Part::text(format!(
            "{MARK} stands for a provider's key. Edit around it: it cannot be matched or copied."
        ))),
        (
            Entry::Journal(Step::Changed { edits, .. }),
            Entry::Journal(Step::Changed { edits: exact, .. }),
        ) => {
            for (edit, exact) in edits.iter_mut().zip(exact) {
                edit.is_redacted = edit != exact;
            }
        }
        // A provider refuses reasoning that has been altered, and accepts a reply without any.
        (Entry::Message(Message::Assistant(reply)), Entry::Message(Message::Assistant(exact))) => {
            let is_reasoning = |block: &Block| matches!(block, Block::Reasoning { .. });
            if reply.blocks.iter().zip(&exact.blocks).any(|(a, b)| is_reasoning(a) && a != b) {
                reply.blocks.retain(|block| !is_reasoning(block));
            }
        }
        _ => {}
    }
    Cow::Owned(safe)
}

/// Refuses a change in which a model writes back the mark that it read in a key's place.
pub(crate) fn check_change(change: &Change) -> Result<(), ToolError> {
    let marks =
        |text: &Option<String>| text.as_deref().map_or(0, |text| text.matches(MARK).count());
    let holder =
        change.files.iter().find(|file| file.base.as_deref().is_some_and(redact::finds_key));
    match holder {
        Some(file) if change.files.iter().any(|file| marks(&file.proposed) > marks(&file.base)) => {
            Err(ToolError::new(format!(
                "Nothing was written: {} holds a provider's key, which this would replace with \
                 the text {MARK}. Edit only the parts around it.",
                file.path
            )))
        }
        _ => Ok(()),
    }
}

/// Redacts a model's text as it streams.
#[derive(Default)]
pub(crate) struct TextStream(redact::Stream);

impl TextStream {
    pub(crate) fn push(&mut self, piece: &str) -> String {
        String::from_utf8_lossy(&self.0.push(piece.as_bytes())).into_owned()
    }

    pub(crate) fn finish(&mut self) -> String {
        String::from_utf8_lossy(&self.0.finish()).into_owned()
    }
}
