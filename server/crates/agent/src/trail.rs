//! What a session remembers of its work: the texts that the model has seen, the journal of its
//! changes, where each prompt began, and what it cost.
//! Like the history, it is a fold over log entries.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use cowrite_providers::Message;
use cowrite_workspace::{Journal, LineEnds, StateId, Step};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::event::{CallId, CallStatus, Event};
use crate::ledger::Ledger;
use crate::log::Entry;
use crate::plan::Task;

/// How a file's text relates to what the model has seen of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Never,
    Stale,
    Current,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub(crate) path: PathBuf,
    /// None once the model has been told that its copy is out of date.
    pub(crate) fingerprint: Option<u64>,
}

/// A place that `/rewind` can return to: just before a prompt.
#[derive(Clone, Debug)]
pub(crate) struct TurnStart {
    pub(crate) title: String,
    pub(crate) messages: usize,
    pub(crate) state: StateId,
    pub(crate) tasks: Vec<Task>,
    sightings: usize,
}

/// What has come of the latest prompt.
#[derive(Clone, Debug, Default)]
pub struct Exchange {
    /// False for a command that Cowrite answered itself, and for a prompt that a hook held back.
    pub was_sent: bool,
    /// By a hook. It is not stored.
    pub was_held_back: bool,
    /// The model's last reply, if it made no call. Unlike the events, it shows no trace of retries.
    pub answer: Option<String>,
    /// What the file tools changed.
    pub edited: BTreeSet<PathBuf>,
}

impl Exchange {
    fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Event(Event::Prompt { .. }) => *self = Self::default(),
            Entry::Turn { .. } => self.was_sent = true,
            Entry::Message(Message::Assistant(reply)) => {
                self.answer = reply.tool_calls().next().is_none().then(|| reply.text());
            }
            Entry::Journal(Step::Changed { edits, .. }) => {
                self.edited.extend(edits.iter().map(|edit| edit.path.clone()));
            }
            _ => {}
        }
    }
}

#[derive(Default)]
pub(crate) struct Trail {
    pub(crate) latest: Exchange,
    pub(crate) journal: Journal,
    pub(crate) turns: Vec<TurnStart>,
    /// Counts rewound turns too, so that it never repeats.
    pub(crate) turn_number: u64,
    /// How many of the latest turns only steered the one before them.
    pub(crate) steerings: u64,
    pub(crate) ledger: Ledger,
    pub(crate) tasks: Vec<Task>,
    /// Calls that the user sees as unfinished.
    pub(crate) open_calls: Vec<CallId>,
    sightings: Vec<Sighting>,
    /// The index of each file's latest sighting.
    last_seen: HashMap<PathBuf, usize>,
}

impl Trail {
    pub(crate) fn apply(&mut self, entry: &Entry) {
        self.latest.apply(entry);
        match entry {
            Entry::Seen(sighting) => {
                self.last_seen.insert(sighting.path.clone(), self.sightings.len());
                self.sightings.push(sighting.clone());
            }
            Entry::Journal(step) => self.journal.apply(step),
            Entry::Turn { title, messages, .. } => {
                self.turn_number += 1;
                self.steerings = 0;
                self.turns.push(TurnStart {
                    title: title.clone(),
                    messages: *messages,
                    state: self.journal.head(),
                    tasks: self.tasks.clone(),
                    sightings: self.sightings.len(),
                });
            }
            Entry::Rewound { turn } => {
                if let Some(start) = self.turns.get(*turn) {
                    self.sightings.truncate(start.sightings);
                    self.turns.truncate(*turn);
                    let paths = self.sightings.iter().map(|sighting| sighting.path.clone());
                    self.last_seen = paths.zip(0..).collect();
                }
            }
            Entry::Event(Event::CallStarted { id, .. }) => self.open_calls.push(*id),
            Entry::Event(Event::CallUpdated {
                id,
                status: CallStatus::Completed | CallStatus::Failed,
                ..
            }) => self.open_calls.retain(|open| open != id),
            Entry::Event(Event::Tasks(tasks)) => self.tasks.clone_from(tasks),
            Entry::Event(event) => self.ledger.apply(event),
            _ => {}
        }
    }

    pub(crate) fn seen(&self, path: &Path, text: &str) -> Seen {
        match self.last_seen.get(path).map(|&index| &self.sightings[index]) {
            None => Seen::Never,
            Some(sighting) if sighting.fingerprint == Some(fingerprint(text)) => Seen::Current,
            Some(_) => Seen::Stale,
        }
    }

    /// The files that the model believes it knows, latest first.
    pub(crate) fn believed(&self) -> impl Iterator<Item = &Sighting> {
        let mut latest: Vec<_> = self.last_seen.values().copied().collect();
        latest.sort_unstable_by_key(|&index| Reverse(index));
        let latest = latest.into_iter().map(|index| &self.sightings[index]);
        latest.filter(|sighting| sighting.fingerprint.is_some())
    }
}

/// Ignores line ends, which differ between an editor's view of a file and the disk's.
pub(crate) fn fingerprint(text: &str) -> u64 {
    xxh3_64(LineEnds::Lf.convert(text).as_bytes())
}
