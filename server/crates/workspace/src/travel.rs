//! Follows a route through the journal on the files as they are now.
//!
//! Each leg is merged into the current text, so whatever else happened to a file stays.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::apply::rebase;
use crate::{
    Applied, ApplyError, Change, Due, Edit, FileChange, FileError, FileProblem, Leg, Workspace,
    WorkspacePath, blocking,
};

impl Workspace {
    /// Changes every file on the route, or none, and says what it changed.
    /// `due` and `enter` are as for [`Self::apply`].
    pub async fn travel(
        &self,
        route: Vec<Leg>,
        due: Due,
        enter: impl FnOnce(),
    ) -> Result<Change, ApplyError> {
        let applied = self.apply(&self.change_along(route).await?, due, |_| enter()).await?;
        self.hint_reload(&applied).await;
        Ok(applied.change)
    }

    pub(crate) async fn change_along(&self, route: Vec<Leg>) -> Result<Change, ApplyError> {
        if let Some(leg) = route.iter().find(|leg| leg.edit.is_redacted) {
            return Err(ApplyError::Redacted { path: self.project().label(&leg.edit.path) });
        }
        if let Some(leg) = route.iter().find(|leg| leg.edit.is_omitted) {
            return Err(ApplyError::Omitted { path: self.project().label(&leg.edit.path) });
        }
        let mut files = Vec::new();
        for (path, legs) in by_file(route) {
            files.push(self.follow(&path, legs).await?);
        }
        files.retain(|file| file.base != file.proposed);
        Ok(Change { files })
    }

    /// A unified diff of what following the route would take back.
    pub async fn diff_since(&self, route: Vec<Leg>) -> String {
        let (mut texts, mut omitted) = (Vec::new(), String::new());
        for (path, legs) in by_file(route) {
            let label = self.project().label(&path);
            if legs.iter().any(|leg| leg.edit.is_omitted) {
                omitted += &format!("A change to {label} was too large to store.\n");
                continue;
            }
            match self.follow(&path, legs.clone()).await {
                Ok(file) => texts.push((label, file.proposed, file.base)),
                // The edits are tangled with later typing, so show them as they were made.
                Err(_) => texts.extend(legs.into_iter().rev().map(|leg| {
                    let (from, to) = ends(&leg);
                    (label.clone(), to.clone(), from.clone())
                })),
            }
        }
        blocking(move || {
            texts.iter().fold(omitted, |all, (label, old, new)| all + &unified(label, old, new))
        })
        .await
    }

    /// A stored path, unless a link has since made it lead elsewhere.
    pub(crate) fn resolve_again(&self, resolved: &Path) -> Result<WorkspacePath, FileError> {
        let path = self.project().resolve(&resolved.to_string_lossy()).ok();
        path.filter(|path| path.resolved() == resolved).ok_or_else(|| FileError {
            path: self.project().label(resolved),
            problem: FileProblem::Redirected,
        })
    }

    async fn follow(&self, resolved: &Path, legs: Vec<Leg>) -> Result<FileChange, ApplyError> {
        let path = self.resolve_again(resolved)?;
        let base = self.read_if_exists(&path).await?.map(|live| live.text);
        let mut file = FileChange { path, proposed: base.clone(), base, style: None };
        blocking(move || {
            for leg in legs {
                file.proposed = take(&leg, &file)?;
                file.style = leg.edit.style.or(file.style);
            }
            Ok(file)
        })
        .await
    }
}

/// The text that one more leg makes of `file.proposed`.
fn take(leg: &Leg, file: &FileChange) -> Result<Option<String>, ApplyError> {
    let (from, to) = ends(leg);
    let attempt = |from: &Option<String>| {
        let (path, base, proposed) = (file.path.clone(), from.clone(), to.clone());
        rebase(FileChange { path, base, proposed, style: None }, file.proposed.clone())
    };
    match attempt(from) {
        Err(_) if leg.backwards && leg.edit.formatted.is_some() => attempt(&leg.edit.formatted),
        outcome => outcome,
    }
    .map(|file| file.proposed)
}

fn ends(leg: &Leg) -> (&Option<String>, &Option<String>) {
    let Edit { before, after, .. } = &leg.edit;
    if leg.backwards { (after, before) } else { (before, after) }
}

/// Joins legs that follow each other exactly, since one merge conflicts less than two.
fn by_file(route: Vec<Leg>) -> BTreeMap<PathBuf, Vec<Leg>> {
    let mut files = BTreeMap::<_, Vec<Leg>>::new();
    for leg in route {
        let legs = files.entry(leg.edit.path.clone()).or_default();
        match legs.last_mut() {
            Some(last)
                if !leg.edit.is_omitted
                    && last.backwards == leg.backwards
                    && ends(last).1 == ends(&leg).0 =>
            {
                let Edit { before, after, style, .. } = leg.edit;
                last.edit.style = style.or(last.edit.style.take());
                if leg.backwards { last.edit.before = before } else { last.edit.after = after }
            }
            _ => legs.push(leg),
        }
    }
    files
}

fn unified(label: &str, old: &Option<String>, new: &Option<String>) -> String {
    if old == new {
        return String::new();
    }
    let name = |side, text: &Option<String>| match text {
        Some(_) => format!("{side}/{label}"),
        None => "/dev/null".to_owned(),
    };
    let [before, after] = [old, new].map(|text| text.as_deref().unwrap_or(""));
    let diff = TextDiff::configure().timeout(crate::DIFF_TIME).diff_lines(before, after);
    format!("--- {}\n+++ {}\n{}", name("a", old), name("b", new), diff.unified_diff())
}

impl Applied {
    /// The agent's own part of what happened when `approved` was applied.
    pub fn edits(&self, approved: &Change) -> Vec<Edit> {
        let edit = |file: &FileChange| {
            // The text after a write can hold typing that arrived just then, which is not ours.
            let ours = approved.files.iter().find(|ours| ours.path == file.path);
            let written = ours
                .filter(|_| self.altered_by_editor)
                .and_then(|ours| rebase(ours.clone(), file.base.clone()).ok());
            let after = written.map_or_else(|| file.proposed.clone(), |written| written.proposed);
            let formatted = file.proposed.clone().filter(|saved| {
                after.as_ref().is_some_and(|after| after != saved && words(after).eq(words(saved)))
            });
            let (path, before) = (file.path.resolved().into(), file.base.clone());
            Edit {
                path,
                before,
                after,
                formatted,
                style: file.style,
                is_redacted: false,
                is_omitted: false,
            }
        };
        self.change.files.iter().map(edit).filter(|edit| edit.before != edit.after).collect()
    }
}

/// What a formatter leaves alone.
fn words(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}
