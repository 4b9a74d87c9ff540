//! The files as a patch leaves them, before anything is written.
//!
//! Each part of a patch sees what the parts before it did, so a file may come up several times and
//! still make one [`FileChange`].

use std::collections::HashMap;
use std::path::PathBuf;

use cowrite_agent::{ToolContext, ToolError};
use cowrite_workspace::{Change, FileChange, FileStyle, LiveText, WorkspacePath};

use super::parse::{Action, FilePatch, Hunk};
use super::place;

pub(super) struct Draft<'a> {
    context: &'a ToolContext,
    files: Vec<File>,
    /// Where each resolved path is in `files`.
    indices: HashMap<PathBuf, usize>,
}

struct File {
    path: WorkspacePath,
    live: Option<LiveText>,
    /// `None` while there is no such file.
    text: Option<String>,
    /// Set if the patch chose it, or brought the text from another file.
    style: Option<FileStyle>,
    /// Through its text so far, under any name.
    searches: usize,
}

impl<'a> Draft<'a> {
    pub(super) fn new(context: &'a ToolContext) -> Self {
        Self { context, files: Vec::new(), indices: HashMap::new() }
    }

    /// Returns a sentence on what the part does.
    pub(super) async fn add(&mut self, patch: &FilePatch) -> Result<String, ToolError> {
        let hunks = &patch.hunks;
        let report = match &patch.action {
            Action::Create(name) => {
                let style = (patch.executable == Some(true)).then_some(FileStyle::EXECUTABLE);
                return self.create(name, hunks, style).await;
            }
            Action::Delete(name) => return self.delete(name, hunks).await,
            Action::Edit(name) => self.edit(name, hunks).await?,
            Action::EditOrRename(old, new) if self.open(old).await?.text.is_none() => {
                self.edit(new, hunks).await?
            }
            Action::Rename(old, new) | Action::EditOrRename(old, new) => {
                self.refuse_link(old)?;
                let names = self.copy(old, new, hunks).await?;
                self.open(old).await?.text = None;
                format!("Renamed {names}.")
            }
            Action::Copy(old, new) => format!("Copied {}.", self.copy(old, new, hunks).await?),
        };
        Ok(match patch.executable {
            Some(_) => report + " Its mode stays as it was: use chmod.",
            None => report,
        })
    }

    /// Fails if any file could not take its part. Files that end as they began are left out.
    pub(super) async fn finish(self) -> Result<Change, ToolError> {
        let mut files = Vec::new();
        for File { path, live, text, style, .. } in self.files {
            if live.is_some() && text.is_some() && style.is_some() {
                let saved = self.context.workspace().style(&path).await?;
                if saved != style {
                    return Err(ToolError::new(format!(
                        "{path} would give way to a file with another encoding or mode. \
                         Delete it in a patch of its own first."
                    )));
                }
            }
            files.push(match (live, text) {
                (None, None) => continue,
                (Some(live), Some(text)) if live.text == text => continue,
                (None, Some(text)) => FileChange::creation(path, text, style)?,
                (Some(live), Some(text)) => live.change_to(path, text)?,
                (Some(live), None) => {
                    live.check_removable(&path)?;
                    FileChange { proposed: None, ..live.change_to(path, String::new())? }
                }
            });
        }
        Ok(Change { files })
    }

    async fn create(
        &mut self,
        name: &str,
        hunks: &[Hunk],
        style: Option<FileStyle>,
    ) -> Result<String, ToolError> {
        let file = self.open(name).await?;
        if file.text.as_ref().is_some_and(|text| !text.is_empty()) {
            return Err(ToolError::new(format!(
                "{name} already exists. Patch it, or use write_file."
            )));
        }
        (file.text, file.style) = (Some(patched(name, "", hunks, &mut file.searches)?), style);
        Ok(format!("Created {}.", file.path))
    }

    async fn delete(&mut self, name: &str, hunks: &[Hunk]) -> Result<String, ToolError> {
        self.refuse_link(name)?;
        let file = self.open(name).await?;
        let text = file.text.take().ok_or_else(|| absent(name))?;
        let rest = patched(name, &text, hunks, &mut file.searches)?;
        if !hunks.is_empty() && !rest.trim().is_empty() {
            return Err(ToolError::new(format!(
                "{name} holds more than the lines that the patch removes. Read it; \
                 to delete it whatever it holds, give its header without hunks."
            )));
        }
        Ok(format!("Deleted {}.", file.path))
    }

    async fn edit(&mut self, name: &str, hunks: &[Hunk]) -> Result<String, ToolError> {
        let file = self.open(name).await?;
        // Models also create a file by naming it on both sides of `@@ -0,0`.
        let creates = matches!(hunks, [hunk] if hunk.start == Some(0) && hunk.only_adds());
        let text = file.text.as_deref().or(creates.then_some("")).ok_or_else(|| absent(name))?;
        let new = patched(name, text, hunks, &mut file.searches)?;
        let verb = match &file.text {
            None => "Created",
            Some(old) if *old == new => "No change to",
            Some(_) => "Edited",
        };
        file.text = Some(new);
        Ok(format!("{verb} {}.", file.path))
    }

    /// Returns "old to new".
    async fn copy(&mut self, old: &str, new: &str, hunks: &[Hunk]) -> Result<String, ToolError> {
        self.refuse_link(new)?;
        let workspace = self.context.workspace();
        let source = self.open(old).await?;
        let text = source.text.as_deref().ok_or_else(|| absent(old))?;
        let text = patched(old, text, hunks, &mut source.searches)?;
        let style = source.style.or(workspace.style(&source.path).await?);
        let (old, searches) = (source.path.to_string(), source.searches);
        let target = self.open(new).await?;
        if target.text.is_some() {
            return Err(ToolError::new(format!(
                "{new} already exists, so {old} cannot take its name. \
                 To edit a file, name it after both `---` and `+++`."
            )));
        }
        (target.text, target.style, target.searches) = (Some(text), style, searches);
        Ok(format!("{old} to {}", target.path))
    }

    async fn open(&mut self, name: &str) -> Result<&mut File, ToolError> {
        let path = self.context.workspace().project().resolve(name)?;
        let known = self.indices.get(path.resolved()).copied();
        let index = known.unwrap_or(self.files.len());
        if known.is_none() {
            let path = self.context.writable(name).await?;
            let live = self.context.workspace().read_if_exists(&path).await?;
            let text = live.as_ref().map(|live| live.text.clone());
            self.indices.insert(path.resolved().into(), index);
            self.files.push(File { path, live, text, style: None, searches: 0 });
        }
        Ok(&mut self.files[index])
    }

    fn refuse_link(&self, name: &str) -> Result<(), ToolError> {
        if self.context.workspace().project().resolve(name)?.is_link() {
            let message = format!("{name} is a symbolic link. Use a command to move or delete it.");
            return Err(ToolError::new(message));
        }
        Ok(())
    }
}

fn patched(
    name: &str,
    text: &str,
    hunks: &[Hunk],
    searches: &mut usize,
) -> Result<String, ToolError> {
    place::apply(text, hunks, searches)
        .map_err(|misfit| ToolError::new(format!("In {name}, {misfit}")))
}

fn absent(name: &str) -> ToolError {
    ToolError::new(format!("{name} does not exist. Check the path, or create it from /dev/null."))
}
