//! Applying an approved [`Change`]: all of its files, or none.
//!
//! Under a lock, every file is read again and merged with what happened since the change was made.
//! Writing starts only when all of them merge and can be encoded. If a write still fails, the
//! earlier ones are taken back. An [`Intent`] lets the next process do that after a kill.
//! Deletions come last, so that until then a rename leaves both files.

use std::path::PathBuf;

use crate::intent::{Intent, Target};
use crate::live::on_disk;
use crate::lock::lock;
use crate::merge::{excerpt, merge};
use crate::write::Written;
use crate::{
    ApplyError, Change, Due, Edit, FileChange, FileError, LiveText, Workspace, WorkspacePath,
    blocking, disk, locked,
};

/// How often a write may lose the race against typing.
const ATTEMPTS: usize = 8;

/// What applying a change really did.
#[derive(Debug)]
pub struct Applied {
    /// From the text just before the write to the text just after it.
    pub change: Change,
    /// Whether a file had changed since the change was made. Both sides were kept.
    pub merged: bool,
    /// Whether the editor altered what it was given, as by formatting on save.
    pub altered_by_editor: bool,
    /// The files that changed on disk, by resolved path.
    pub(crate) on_disk: Vec<PathBuf>,
}

/// What happened to one file.
struct Step {
    file: FileChange,
    is_altered: bool,
    /// Whether it went to a buffer with unsaved edits.
    was_unsaved: bool,
    /// What a deleted file held on disk, which its buffer may differ from.
    deleted_text: Option<String>,
}

impl Workspace {
    /// `enter` makes the `due` step in the journal. Until then, a record lets the next process do so.
    pub async fn apply(
        &self,
        change: &Change,
        due: Due,
        enter: impl FnOnce(&Applied),
    ) -> Result<Applied, ApplyError> {
        self.apply_recorded(change, Some(due), enter).await
    }

    pub(crate) async fn apply_recorded(
        &self,
        change: &Change,
        due: Option<Due>,
        enter: impl FnOnce(&Applied),
    ) -> Result<Applied, ApplyError> {
        let resolved = change.files.iter().map(|file| file.path.resolved()).collect();
        let _locks = lock(resolved).await;
        if change.files.len() > 1 {
            for file in &change.files {
                self.plan(file).await?;
            }
        }

        let paths = change.files.iter().map(|file| &file.path);
        let new_folders: Vec<_> = paths.map(|path| (path, disk::missing_folders(path))).collect();
        let intent = self.declare(due, &new_folders).await;
        let outcome = self.commit_all(change, &new_folders, intent.as_ref()).await.inspect(enter);
        intent.iter().for_each(Intent::close);
        outcome
    }

    /// A change that cannot be recorded is still worth making.
    async fn declare(
        &self,
        due: Option<Due>,
        new_folders: &[(&WorkspacePath, usize)],
    ) -> Option<Intent> {
        let (folder, project) = (self.intents.clone()?, self.project().real_root().to_owned());
        let due = due?;
        let target = |&(path, new_folders): &(&WorkspacePath, usize)| Target {
            path: path.resolved().into(),
            new_folders,
        };
        let files: Vec<_> = new_folders.iter().map(target).collect();
        let opened = blocking(move || Intent::open(&folder, project, files, due)).await;
        opened.inspect_err(|error| tracing::warn!(%error, "cannot record a change")).ok()
    }

    async fn commit_all(
        &self,
        change: &Change,
        new_folders: &[(&WorkspacePath, usize)],
        record: Option<&Intent>,
    ) -> Result<Applied, ApplyError> {
        let mut order: Vec<_> = change.files.iter().enumerate().collect();
        order.sort_by_key(|(_, file)| file.proposed.is_none());
        let mut steps = Vec::new();
        for (index, file) in order {
            match self.commit(file, record).await {
                Ok(step) => steps.push((index, step)),
                Err(error) => return Err(self.roll_back(steps, new_folders, error).await),
            }
        }

        steps.sort_by_key(|(index, _)| *index);
        let applied = Applied {
            merged: steps.iter().any(|(index, step)| step.file.base != change.files[*index].base),
            altered_by_editor: steps.iter().any(|(_, step)| step.is_altered),
            on_disk: self.note_written(&steps),
            change: Change { files: steps.into_iter().map(|(_, step)| step.file).collect() },
        };
        Ok(applied)
    }

    /// The files that changed on disk. The others are noted, to be saved before the next command.
    fn note_written(&self, steps: &[(usize, Step)]) -> Vec<PathBuf> {
        let mut written = Vec::new();
        for (_, Step { file, was_unsaved, .. }) in
            steps.iter().filter(|(_, it)| it.file.base != it.file.proposed)
        {
            let path = file.path.resolved().to_owned();
            if *was_unsaved {
                locked(&self.edited_unsaved).insert(path);
            } else {
                written.push(path);
            }
        }
        written
    }

    /// The file as it is now, and the change made to start from there, if it can be written.
    async fn plan(&self, file: &FileChange) -> Result<(Option<LiveText>, FileChange), ApplyError> {
        let current = self.read_if_exists(&file.path).await?;
        let encoding = match &current {
            Some(current) if file.proposed.is_none() => {
                current.check_removable(&file.path).map(|()| current.encoding)?
            }
            Some(current) => current.check_writable(&file.path).map(|()| current.encoding)?,
            None => file.style.unwrap_or_default().encoding,
        };
        let (file, text) = (file.clone(), current.as_ref().map(|live| live.text.clone()));
        blocking(move || {
            let file = rebase(file, text)?;
            let encoded = encoding.encode(file.proposed.as_deref().unwrap_or_default());
            encoded.map_err(|problem| FileError::new(&file.path, problem))?;
            Ok((current, file))
        })
        .await
    }

    /// Plans afresh just before the write, since the user types on while other files are written.
    async fn commit(
        &self,
        approved: &FileChange,
        record: Option<&Intent>,
    ) -> Result<Step, ApplyError> {
        let path = &approved.path;
        for _ in 0..ATTEMPTS {
            let (current, mut file) = self.plan(approved).await?;
            let mut deleted_text = None;
            if file.proposed.is_none() && file.base.is_some() {
                (deleted_text, file.style) = on_disk(path, disk::read_styled).await?.unzip();
            }
            if let Some(intent) = record {
                intent.announce(as_edit(&file, deleted_text.as_deref(), None)).await;
            }
            let was_unsaved = current.as_ref().is_some_and(|live| live.is_unsaved);
            let written = match (&file.proposed, &current, file.style) {
                (proposed, ..) if *proposed == file.base => Written::Exactly,
                (None, ..) => self.remove(path, current.as_ref()).await?,
                // An editor would choose the encoding and the mode itself.
                (Some(text), None, Some(style)) => {
                    let text = text.clone();
                    on_disk(path, move |path| disk::create(path, &text, style)).await?;
                    Written::Exactly
                }
                (Some(text), ..) => self.write(path, current.as_ref(), text).await?,
            };
            match written {
                Written::Exactly => {
                    return Ok(Step { file, is_altered: false, was_unsaved, deleted_text });
                }
                Written::Altered(text) => {
                    if let Some(intent) = record {
                        intent.announce(as_edit(&file, None, Some(&text))).await;
                    }
                    file.proposed = Some(text);
                    return Ok(Step { file, is_altered: true, was_unsaved, deleted_text });
                }
                Written::Moved => {}
            }
        }
        Err(ApplyError::Restless { path: path.to_string() })
    }

    /// Takes back each step as a change of its own, which keeps what was typed since.
    async fn roll_back(
        &self,
        steps: Vec<(usize, Step)>,
        new_folders: &[(&WorkspacePath, usize)],
        cause: ApplyError,
    ) -> ApplyError {
        let mut stuck = Vec::new();
        for (_, Step { file, deleted_text, .. }) in steps.into_iter().rev() {
            if file.base == file.proposed {
                continue;
            }
            let back =
                FileChange { base: file.proposed, proposed: deleted_text.or(file.base), ..file };
            if let Err(error) = self.commit(&back, None).await {
                tracing::warn!(path = %back.path, %error, "could not take a write back");
                stuck.push(back.path.to_string());
            }
        }
        for &(path, count) in new_folders.iter().rev() {
            // A folder that someone has put a file into stays.
            let _ = on_disk(path, move |path| disk::remove_folders(path, count)).await;
        }
        if stuck.is_empty() {
            return cause;
        }
        ApplyError::Partial { changed: stuck.join(", "), cause: Box::new(cause) }
    }
}

fn as_edit(file: &FileChange, deleted_text: Option<&str>, formatted: Option<&str>) -> Edit {
    Edit {
        path: file.path.resolved().into(),
        before: deleted_text.or(file.base.as_deref()).map(str::to_owned),
        after: file.proposed.clone(),
        formatted: formatted.map(str::to_owned),
        style: file.style,
        is_redacted: false,
        is_omitted: false,
    }
}

/// The same change, made to start from `current`.
pub(crate) fn rebase(file: FileChange, current: Option<String>) -> Result<FileChange, ApplyError> {
    let path = file.path.to_string();
    let proposed = match (&file.base, &file.proposed, &current) {
        (base, proposed, _) if *base == current || *proposed == current => Ok(proposed.clone()),
        (_, _, None) => return Err(ApplyError::Deleted { path }),
        (Some(base), Some(proposed), Some(current)) => merge(base, proposed, current).map(Some),
        (_, _, Some(current)) => Err(excerpt(current, Some(0..usize::MAX))),
    };
    match proposed {
        Ok(proposed) => Ok(FileChange { base: current, proposed, ..file }),
        Err(current_lines) => Err(ApplyError::Conflict { path, current_lines }),
    }
}
