//! A session's dealings with the editor's plugin. Without one, each of them returns at once.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::link::{CheckedFile, NoDiagnostics};
use crate::{Applied, Workspace, locked};

impl Workspace {
    /// The editor's diagnostics: for the files at these resolved paths, and then for every other
    /// file that has any. Its checkers get `wait` in all.
    pub async fn diagnostics(
        &self,
        paths: &[PathBuf],
        wait: Duration,
    ) -> Result<Vec<CheckedFile>, NoDiagnostics> {
        let (roots, mut files) = (self.real_roots(), Vec::new());
        let start = Instant::now();
        if !paths.is_empty() {
            files = self.link.diagnostics(&roots, Some(paths.to_vec()), wait).await?;
        }
        // Some checkers speak of a file only when asked, so the others need time too.
        let left = wait.saturating_sub(start.elapsed());
        files.extend(self.link.diagnostics(&roots, None, left).await?);
        // Stable, so the first answer for a named file is the one kept.
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files.dedup_by(|one, other| one.path == other.path);
        Ok(files)
    }

    /// Asks the editor, once for each edit, to save the buffers whose edits the disk lacks.
    pub async fn save_edited(&self) {
        let edited = std::mem::take(&mut *locked(&self.edited_unsaved));
        if !edited.is_empty() {
            let mut buffers = self.link.unsaved(&Vec::from_iter(edited)).await.unsaved;
            // Saving over a file that has changed since would lose that change.
            buffers.retain(|buffer| buffer.base.is_none());
            self.link.save(buffers).await;
        }
    }

    /// Tells the editor which files a change wrote to disk.
    pub async fn hint_reload(&self, applied: &Applied) {
        if !applied.on_disk.is_empty() {
            self.link.reload(&self.real_roots(), &applied.on_disk).await;
        }
    }

    /// Tells the editor that any file may have changed on disk, as after a command.
    pub async fn hint_reload_all(&self) {
        self.link.reload(&self.real_roots(), &[]).await;
    }
}
