//! How a child's rights follow from its parent's.
//!
//! The mode is a ceiling that every descendant inherits. A role's tools bind only the child that
//! has the role, so one that may only delegate can still have work done.

use std::collections::BTreeSet;
use std::sync::Arc;

use cowrite_config::Mode;
use cowrite_workspace::{Edit, Step};

use crate::log::Entry;
use crate::policy::names_of;
use crate::session::Shared;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Role {
    /// Follow the system prompt.
    pub instructions: String,
    /// Holds the child to what `plan` mode allows.
    pub is_read_only: bool,
    /// All of the session's, if none.
    pub tools: Option<BTreeSet<String>>,
    pub withheld: BTreeSet<String>,
}

pub(crate) struct Lineage {
    pub(crate) parent: Arc<Shared>,
    pub(crate) role: Role,
    /// It works in a throwaway copy, whose changes pass the parent's gate afterwards.
    pub(crate) is_draft: bool,
}

impl Lineage {
    pub(crate) fn mode(&self) -> Mode {
        match self.parent.choices().mode {
            Mode::Chat => Mode::Chat,
            _ if self.role.is_read_only => Mode::Plan,
            mode => mode,
        }
    }
}

impl Shared {
    /// Its own, its parent's, and so on.
    pub(crate) fn lineages(&self) -> impl Iterator<Item = &Lineage> {
        std::iter::successors(self.lineage.as_ref(), |lineage| lineage.parent.lineage.as_ref())
    }

    /// The user's own session.
    pub(crate) fn root(&self) -> &Self {
        self.lineages().last().map_or(self, |lineage| &lineage.parent)
    }

    pub(crate) fn role(&self) -> Option<&Role> {
        self.lineage.as_ref().map(|lineage| &lineage.role)
    }

    pub(crate) fn has_tool(&self, name: &str) -> bool {
        self.role().is_none_or(|role| {
            let is_in = |all: &BTreeSet<String>| names_of(name).any(|name| all.contains(name));
            !is_in(&role.withheld) && role.tools.as_ref().is_none_or(is_in)
        })
    }

    /// Enters edits in the journal of each session whose files they changed, so that the user can
    /// undo a child's.
    pub(crate) fn journal(&self, edits: Vec<Edit>, id: Option<u32>) {
        if edits.is_empty() {
            return;
        }
        if let Some(Lineage { parent, is_draft: false, .. }) = &self.lineage {
            parent.journal(edits.clone(), id);
        }
        let turn = self.recorder.trail().turn_number;
        self.recorder.record(&Entry::Journal(Step::Changed { turn, edits, id }));
    }
}
