//! Clearing up after a change whose writer was killed, or gave it up at a cancel.
//!
//! A change whose last file was written stands. Any other is taken back as an undo would: in all
//! files or none, and merged with whatever has happened to them since.

use std::path::PathBuf;

use crate::apply::rebase;
use crate::intent::{Intent, Interrupted};
use crate::live::on_disk;
use crate::lock::lock;
use crate::{ApplyError, Edit, FileChange, Leg, Workspace, blocking, disk};

impl Workspace {
    /// Deals with this project's interrupted changes, and gives what the user should know of them.
    pub async fn recover(&self) -> Vec<String> {
        let Some(folder) = self.intents.clone() else { return Vec::new() };
        let project = self.project().real_root().to_owned();
        let mut reports = Vec::new();
        for (intent, change) in blocking(move || Intent::abandoned(&folder, &project)).await {
            reports.extend(self.settle(&change).await);
            self.tidy(&change).await;
            intent.close();
        }
        reports
    }

    async fn settle(&self, change: &Interrupted) -> Option<String> {
        let mut written = &change.edits[..];
        let (last, earlier) = written.split_last()?;
        match self.has(last).await {
            Some(true) if written.len() == change.files.len() => return None,
            Some(false) if earlier.is_empty() => return None,
            Some(false) => written = earlier,
            _ => {}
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
        let applied = self.apply_recorded_in(None, &change).await?;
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
