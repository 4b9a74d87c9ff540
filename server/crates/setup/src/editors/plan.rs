//! The changes that would connect or disconnect an editor, and making them.
//!
//! Building a plan only reads. A file that is already right adds nothing to it. The user's files
//! are backed up before they change, and are never deleted.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::Action;

const BOM: &str = "\u{feff}";

#[derive(Default)]
pub(super) struct Plan {
    pub(super) changes: Vec<Change>,
    pub(super) obstacles: Vec<Obstacle>,
    /// What is left for the user to do or know, in sentences.
    pub(super) remaining: Vec<String>,
    /// A step that only the user can take, without which a part does not work.
    pub(super) last_step: Option<String>,
}

pub(super) struct Change {
    pub(super) path: PathBuf,
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
    owner: Owner,
}

enum Owner {
    User { by_hand: String },
    Cowrite { folder: PathBuf },
    Task { summary: String, run: Box<dyn Fn() -> io::Result<()> + Send + Sync> },
}

/// A file or an editor that is left alone.
#[derive(PartialEq)]
pub(super) struct Obstacle {
    pub(super) problem: String,
    /// A sentence, where correcting the problem and running setup again is not all there is to say.
    pub(super) next_step: Option<String>,
    /// What the user would add to it, or take out.
    pub(super) by_hand: Option<String>,
}

impl Plan {
    /// Changes a file of the user's. `edit` gets its text without a BOM, or nothing if it is
    /// missing, and fails with the reason. `by_hand` is printed if the file cannot be changed.
    pub(super) fn edit(
        &mut self,
        path: PathBuf,
        by_hand: String,
        edit: impl FnOnce(&str) -> Result<String, String>,
    ) {
        let edited = read(&path).map_err(|error| error.to_string()).and_then(|old| {
            let whole = str::from_utf8(old.as_deref().unwrap_or_default())
                .map_err(|_| "it is not UTF-8")?;
            let (bom, text) = whole.strip_prefix(BOM).map_or(("", whole), |text| (BOM, text));
            let new = format!("{bom}{}", edit(text)?);
            let differs = new != whole;
            Ok(differs.then(|| (old, Some(new.into_bytes()))))
        });
        match edited {
            Ok(None) => {}
            Ok(Some((old, new))) => {
                self.changes.push(Change { path, old, new, owner: Owner::User { by_hand } });
            }
            Err(reason) => {
                self.obstacles.push(Obstacle::new("read", &path, &reason, Some(by_hand)))
            }
        }
    }

    /// Writes or deletes Cowrite's own `files`, which are named relative to `folder`.
    pub(super) fn files<'a, Content: AsRef<[u8]>>(
        &mut self,
        action: Action,
        folder: &Path,
        files: impl IntoIterator<Item = (&'a str, Content)>,
    ) {
        for (name, content) in files {
            let path = folder.join(name);
            let new = (action == Action::Add).then(|| content.as_ref().to_vec());
            match read(&path) {
                Ok(old) if old == new => {}
                Ok(old) => {
                    let owner = Owner::Cowrite { folder: folder.into() };
                    self.changes.push(Change { path, old, new, owner });
                }
                Err(error) => self.obstacles.push(Obstacle::new("read", &path, &error, None)),
            }
        }
    }

    /// A change to Cowrite's own `path` whose bytes are not known beforehand, such as a build.
    pub(super) fn task(
        &mut self,
        path: PathBuf,
        summary: String,
        run: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) {
        let owner = Owner::Task { summary, run: Box::new(run) };
        self.changes.push(Change { path, old: None, new: None, owner });
    }

    pub(super) fn tell(&mut self, sentences: impl Into<String>) {
        self.remaining.push(sentences.into());
    }
}

impl Obstacle {
    fn new(verb: &str, path: &Path, reason: &dyn ToString, by_hand: Option<String>) -> Self {
        let problem = format!("Cannot {verb} {}: {}.", path.display(), reason.to_string());
        Self { by_hand, ..problem.into() }
    }
}

impl From<String> for Obstacle {
    fn from(problem: String) -> Self {
        Self { problem, next_step: None, by_hand: None }
    }
}

impl Change {
    /// A diff for a file of the user's, and a line for one of Cowrite's.
    pub(super) fn describe(&self) -> String {
        let path = self.path.display().to_string();
        match (&self.owner, &self.old, &self.new) {
            (Owner::User { .. }, old, new) => {
                let text = |it: &Option<Vec<u8>>| {
                    String::from_utf8_lossy(it.as_deref().unwrap_or_default()).into_owned()
                };
                let (old, new) = (text(old), text(new));
                let diff = TextDiff::from_lines(&old, &new);
                diff.unified_diff().context_radius(2).header(&path, &path).to_string()
            }
            (Owner::Task { summary, .. }, ..) => format!("{summary}\n"),
            (_, _, None) => format!("delete {path}\n"),
            (_, None, _) => format!("create {path}\n"),
            _ => format!("update {path}\n"),
        }
    }

    /// Returns the backup, if there was anything to back up.
    pub(super) fn apply(&self) -> Result<Option<PathBuf>, Obstacle> {
        self.write().map_err(|error| {
            let by_hand = match &self.owner {
                Owner::User { by_hand } => Some(by_hand.clone()),
                Owner::Cowrite { .. } | Owner::Task { .. } => None,
            };
            Obstacle::new("change", &self.path, &error, by_hand)
        })
    }

    fn write(&self) -> io::Result<Option<PathBuf>> {
        if let Owner::Task { run, .. } = &self.owner {
            return run().map(|()| None);
        }
        // The question may have been open for long, and editors write their own settings.
        if read(&self.path)? != self.old {
            return Err(io::Error::other("it has changed since the diff was made"));
        }
        let backup = match (&self.owner, &self.old) {
            (Owner::User { .. }, Some(old)) => Some(back_up(&self.path, old)?),
            _ => None,
        };
        match &self.new {
            Some(new) => cowrite_config::replace_file(&self.path, new).inspect_err(|_| {
                backup.iter().for_each(|unneeded| drop(fs::remove_file(unneeded)));
            })?,
            None => self.delete()?,
        }
        Ok(backup)
    }

    /// Also deletes those of Cowrite's folders that this leaves empty.
    fn delete(&self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        if let Owner::Cowrite { folder } = &self.owner {
            let parents = self.path.ancestors().skip(1).take_while(|it| it.starts_with(folder));
            parents.for_each(|parent| drop(fs::remove_dir(parent)));
        }
        Ok(())
    }
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Never replaces an earlier backup. Settings can hold keys, so the copy gets the file's mode.
fn back_up(path: &Path, content: &[u8]) -> io::Result<PathBuf> {
    let numbered = (2..).map(|number| format!("cowrite-backup-{number}"));
    let mut names = std::iter::once("cowrite-backup".to_owned())
        .chain(numbered)
        .map(|extension| path.with_added_extension(extension));
    let backup = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
    let mut file = fs::File::create_new(&backup)?;
    file.set_permissions(fs::metadata(path)?.permissions())?;
    file.write_all(content)?;
    file.sync_all()?;
    Ok(backup)
}
