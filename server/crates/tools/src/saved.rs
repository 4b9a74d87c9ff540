//! Reads the files that brief the model. They are taken as saved: asking the editor for them would
//! make its view follow each read.

use std::path::{Path, PathBuf};

use cowrite_agent::Desk;
use cowrite_workspace::link::{disk_text, with_lf};

/// Who put a file there, which decides where it may lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// The user's own folder, whose files are often links into their dotfiles.
    User,
    /// Possibly a stranger's repository.
    Project,
}

impl Source {
    /// Where `path` really leads, if the model may see that without the user being asked.
    pub(crate) fn admit(self, path: &Path, desk: &Desk) -> Option<PathBuf> {
        let path = desk.workspace().project().resolve(path.to_str()?).ok()?;
        let is_allowed = match self {
            Self::User => !cowrite_workspace::is_secret(path.resolved()),
            Self::Project => desk.may_read(&path),
        };
        is_allowed.then(|| path.resolved().into())
    }

    /// The text with LF line ends. The error is a sentence for the user. Blocks.
    pub(crate) fn read(self, path: &Path, desk: &Desk) -> Result<String, String> {
        let refusal = |why| format!("`{}` was not read: {why}.", path.display());
        let real = (self.admit(path, desk))
            .ok_or_else(|| refusal("it leads outside the project, or may hold secrets"))?;
        let text = disk_text(&real).ok_or_else(|| refusal("it is not a readable text file"))?;
        Ok(with_lf(&text).into_owned())
    }
}

/// Does disk work off the runtime's thread. `None` if it panicked.
pub(crate) async fn off_thread<T: Send + 'static>(
    desk: &Desk,
    work: impl FnOnce(&Desk) -> T + Send + 'static,
) -> Option<T> {
    let desk = desk.clone();
    tokio::task::spawn_blocking(move || work(&desk)).await.ok()
}

/// At most `limit` bytes, in whole lines unless that would lose more than half of them.
pub(crate) fn beginning(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let start = &text[..text.floor_char_boundary(limit)];
    start.rfind('\n').filter(|end| *end > limit / 2).map_or(start, |end| &start[..end])
}

/// One line of at most `limit` bytes.
pub(crate) fn one_line(text: &str, limit: usize) -> String {
    beginning(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit).into()
}

/// Shows the user whatever `Workspace::notify_once` has gathered.
pub(crate) fn show_notices(desk: &Desk) {
    desk.workspace().take_notices().into_iter().for_each(|notice| desk.notice(notice));
}
