//! Clearing up after a change whose writer was killed, or gave it up at a cancel.
//!
//! A change whose last file was written stands, and its record waits for its session to enter it in
//! the journal. Any other is taken back as an undo would: in all files or none, and merged with
//! whatever has happened to them since.

use std::path::PathBuf;

use crate::apply::rebase;
use crate::intent::Interrupted;
use crate::live::on_disk;
use crate::lock::lock;
use crate::{ApplyError, Due, Edit, FileChange, Leg, Step, Workspace, blocking, disk};

impl Workspace {
    /// Deals with this project's interrupted changes, and gives what the user should know of them.
    ///
    /// `inbox` gives the folder for a session's changes that stand, if there still is that session.
    pub async fn recover(&self, inbox: impl Fn(&str) -> Option<PathBuf>) -> Vec<String> {
        let Some(folder) = self.intents.clone() else { return Vec::new() };
        let project = self.project().real_root().to_owned();
        let mut reports = Vec::new();
        for (lease, change) in blocking(move || Interrupted::claim(&folder, &project)).await {
            let has_last = match change.edits.last() {
                Some(last) => self.has(last).await,
                None => Some(false),
            };
            let stands = has_last == Some(true) && change.edits.len() == change.files.len();
            if !stands && change.files.len() > 1 {
                reports.extend(self.revert(&change, has_last).await);
            }
            self.tidy(&change).await;
            let inbox = change.due.filter(|_| stands).and_then(|due| inbox(&due.session));
            if let Some(Err(error)) = inbox.map(|inbox| lease.leave_in(&inbox)) {
                tracing::warn!(%error, "cannot keep an interrupted change for its session's journal");
            }
            lease.close();
        }
        reports
    }

    /// Has `enter` make the steps that [`Self::recover`] has left in a session's inbox.
    pub async fn collect_due(&self, inbox: PathBuf, mut enter: impl FnMut(Due)) {
        let project = self.project().real_root().to_owned();
        for (lease, change) in blocking(move || Interrupted::claim(&inbox, &project)).await {
            if let Some(mut due) = change.due {
                if let Step::Changed { edits, .. } = &mut due.step {
                    *edits = change.edits;
                    edits.retain(|edit| edit.is_redacted || edit.before != edit.after);
                }
                enter(due);
            }
            lease.close();
        }
    }

    /// `has_last` says whether the last edit that was announced has been written, if that is known.
    async fn revert(&self, change: &Interrupted, has_last: Option<bool>) -> Option<String> {
        let (_, earlier) = change.edits.split_last()?;
        let written = if has_last == Some(false) { earlier } else { &change.edits[..] };
        if written.is_empty() {
            return None;
        }
        let names = |paths: &mut dyn Iterator<Item = &PathBuf>| {
            let labels: Vec<_> = paths.map(|path| self.project().label(path)).collect();
            format!("`{}`", labels.join("`, `"))
        };
        let all = names(&mut change.files.iter().map(|file| &file.path));
        let reached = names(&mut written.iter().map(|edit| &edit.path));
        let route =
            written.iter().map(|edit| Leg { edit: edit.clone(), backwards: true }).collect();
        let obstacle = match self.take_back(route).await {
            Ok(()) => {
                return Some(format!(
                    "A change to {all} was interrupted halfway, and has been taken back."
                ));
            }
            Err(ApplyError::Conflict { path, .. } | ApplyError::Deleted { path }) => {
                format!("`{path}` has changed since")
            }
            Err(ApplyError::Redacted { path }) => {
                format!("`{path}` holds a provider's key, of which no copy is kept")
            }
            Err(error) => format!("that failed ({error})"),
        };
        Some(format!(
            "A change to {all} was interrupted halfway. It was not taken back, because {obstacle}. \
             It had reached {reached}: finish or revert it by hand."
        ))
    }

    /// Whether the file has this edit now. `None` if that cannot be told.
    async fn has(&self, edit: &Edit) -> Option<bool> {
        if edit.is_redacted {
            return None;
        }
        // Only a finished write has been formatted.
        if edit.formatted.is_some() {
            return Some(true);
        }
        let path = self.resolve_again(&edit.path).ok()?;
        let current = self.read_if_exists(&path).await.ok()?.map(|live| live.text);
        let (base, proposed) = (edit.before.clone(), edit.after.clone());
        let file = FileChange { path, base, proposed, style: None };
        let rest = blocking(move || rebase(file, current)).await.ok()?;
        Some(rest.base == rest.proposed)
    }

    /// It needs no record of its own: if it is cut short too, the first is still there.
    async fn take_back(&self, route: Vec<Leg>) -> Result<(), ApplyError> {
        let change = self.change_along(route).await?;
        let applied = self.apply_recorded(&change, None, |_| {}).await?;
        self.hint_reload(&applied).await;
        Ok(())
    }

    /// Removes the change's temporary files, and those of its new folders that are empty.
    async fn tidy(&self, change: &Interrupted) {
        let paths = change.files.iter().map(|file| file.path.as_path()).collect();
        // The writer may be this very process, with another session at the same files.
        let _locks = lock(paths).await;
        for file in &change.files {
            let Ok(path) = self.resolve_again(&file.path) else { continue };
            let (writers, new_folders) = (change.writers.clone(), file.new_folders);
            let tidied = on_disk(&path, move |path| {
                disk::remove_temporaries(path, &writers)?;
                disk::remove_folders(path, new_folders)
            });
            if let Err(error) = tidied.await {
                tracing::debug!(%error, "cannot tidy up after an interrupted change");
            }
        }
    }
}
