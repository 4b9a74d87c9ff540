//! The journal: every change that the agent made, as a tree of states to move between.
//!
//! A change makes a child of the current state. Undo, redo, restore and rewind are all one
//! operation: the [`Journal::route`] to another state, merged into the files as they are now.
//! The journal is a fold over [`Step`]s, which its owner stores: add to them, never rename.
//! It holds no file's text, so that a long session does not fill memory: the owner has those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::FileStyle;

/// The default is the state before any change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StateId(usize);

/// What the agent did to one file. `None` stands for an absent file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// What the editor's formatter made of `after`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formatted: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style: Option<FileStyle>,
    /// The texts held a provider's key and were stored without it, so they must not be written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_redacted: bool,
    /// The change was too large to store, so its texts are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_omitted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Changed {
        turn: u64,
        edits: Vec<Edit>,
        /// Tells whether a [`Due`] change is here already. Older steps lack it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<u32>,
    },
    /// A move that a redo can take back.
    Moved(StateId),
    Redone,
    Checkpoint(String),
}

/// What a session's journal must learn once a change is written, even if its process is killed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Due {
    pub session: String,
    /// The journal's head before the change.
    pub from: StateId,
    /// A [`Step::Changed`] gets its edits when they are known.
    pub step: Step,
}

/// An edit on the way to another state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leg {
    pub edit: Edit,
    pub backwards: bool,
}

/// A change on the way to another state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// Which [`Step::Changed`], counted from 0.
    pub change: usize,
    backwards: bool,
}

impl Hop {
    /// `edits` are those of its change.
    pub fn legs(self, mut edits: Vec<Edit>) -> impl Iterator<Item = Leg> {
        if self.backwards {
            edits.reverse();
        }
        edits.into_iter().map(move |edit| Leg { edit, backwards: self.backwards })
    }
}

struct State {
    parent: StateId,
    turn: u64,
    id: Option<u32>,
    paths: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Journal {
    /// State `n` is at index `n - 1`, so a parent's id is always less than its child's.
    states: Vec<State>,
    head: StateId,
    left: Vec<StateId>,
    checkpoints: Vec<(String, StateId)>,
}

impl Journal {
    pub fn apply(&mut self, step: &Step) {
        match *step {
            Step::Changed { turn, ref edits, id } => {
                let paths = edits.iter().map(|edit| edit.path.clone()).collect();
                self.states.push(State { parent: self.head, turn, id, paths });
                self.head = StateId(self.states.len());
                self.left.clear();
            }
            Step::Moved(to) if to != self.head && to.0 <= self.states.len() => {
                self.left.push(std::mem::replace(&mut self.head, to));
            }
            Step::Moved(_) => {}
            Step::Redone => self.head = self.left.pop().unwrap_or(self.head),
            Step::Checkpoint(ref name) => {
                self.checkpoints.retain(|(other, _)| other != name);
                self.checkpoints.push((name.clone(), self.head));
            }
        }
    }

    pub fn lacks(&self, due: &Due) -> bool {
        match due.step {
            // Other changes may have been entered meanwhile, by sub-agents that work side by side.
            Step::Changed { id, .. } => self.states.iter().skip(due.from.0).all(|it| it.id != id),
            _ => self.head == due.from,
        }
    }

    pub fn head(&self) -> StateId {
        self.head
    }

    /// Oldest first.
    pub fn checkpoints(&self) -> &[(String, StateId)] {
        &self.checkpoints
    }

    /// The state before the latest turn whose changes still stand.
    pub fn undo_target(&self) -> Option<StateId> {
        let turn = self.state(self.head)?.turn;
        let mut target = self.head;
        while let Some(state) = self.state(target).filter(|state| state.turn == turn) {
            target = state.parent;
        }
        Some(target)
    }

    pub fn redo_target(&self) -> Option<StateId> {
        self.left.last().copied()
    }

    /// The turn and the file of each edit that still stands, latest first.
    pub fn changed_paths(&self) -> impl Iterator<Item = (u64, &Path)> {
        let states = std::iter::successors(self.state(self.head), |state| self.state(state.parent));
        states.flat_map(|state| state.paths.iter().map(|path| (state.turn, path.as_path())))
    }

    /// The files that the route to `target` touches.
    pub fn paths_to(&self, target: StateId) -> BTreeSet<&PathBuf> {
        self.route(target).into_iter().flat_map(|hop| &self.states[hop.change].paths).collect()
    }

    /// Back to the common ancestor, then forward to `target`.
    pub fn route(&self, target: StateId) -> Vec<Hop> {
        let (mut from, mut to) = (self.head, target);
        let (mut back, mut forward) = (Vec::new(), Vec::new());
        while let Some(state) = self.state(from.max(to)).filter(|_| from != to) {
            let backwards = from > to;
            let (end, hops) =
                if backwards { (&mut from, &mut back) } else { (&mut to, &mut forward) };
            hops.push(Hop { change: end.0 - 1, backwards });
            *end = state.parent;
        }
        back.extend(forward.into_iter().rev());
        back
    }

    fn state(&self, id: StateId) -> Option<&State> {
        self.states.get(id.0.checked_sub(1)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(turn: u64, name: &str) -> Step {
        let edit = Edit {
            path: name.into(),
            before: None,
            after: None,
            formatted: None,
            style: None,
            is_redacted: false,
            is_omitted: false,
        };
        Step::Changed { turn, edits: vec![edit], id: None }
    }

    fn route(journal: &Journal, target: StateId) -> String {
        let hop = |hop: &Hop| {
            let path = journal.states[hop.change].paths[0].display();
            format!("{}{path}", if hop.backwards { '-' } else { '+' })
        };
        journal.route(target).iter().map(hop).collect()
    }

    #[test]
    fn a_route_crosses_from_one_branch_to_another() {
        let mut journal = Journal::default();
        for step in
            [changed(1, "a"), changed(2, "b"), changed(2, "c"), Step::Checkpoint("x".into())]
        {
            journal.apply(&step);
        }
        let before_turn = journal.undo_target().unwrap();
        assert_eq!(route(&journal, before_turn), "-c-b");

        journal.apply(&Step::Moved(before_turn));
        assert_eq!(route(&journal, journal.redo_target().unwrap()), "+b+c");

        journal.apply(&changed(3, "d"));
        assert_eq!(journal.redo_target(), None);
        assert_eq!(route(&journal, journal.checkpoints()[0].1), "-d+b+c");
        assert_eq!(route(&journal, StateId::default()), "-d-a");
    }
}
