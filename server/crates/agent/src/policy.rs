//! Whether an effect runs, asks or is refused. A function of plain inputs, with no dialogue.
//!
//! A refusal beats everything. A path outside the session's folders asks in every mode.

use std::path::{Path, PathBuf};

use cowrite_config::Mode;
use cowrite_shell::{CommandLine, Rules};
use cowrite_workspace::{Change, Project, WorkspacePath, Zone};

use crate::tool::Effect;

/// Files in these folders make git, an editor or Cowrite itself run code or grant rights.
const SETTINGS_FOLDERS: [&str; 5] = [".git", ".cowrite", ".vscode", ".zed", ".idea"];

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Run,
    /// `why` explains a question that the mode alone would not raise.
    Ask {
        why: Option<String>,
        always: Option<Grant>,
    },
    Refuse(String),
}

/// What "always" allows, for the rest of the session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Grant {
    Edits,
    ReadsUnder(PathBuf),
    Command { text: String, cwd: PathBuf },
}

impl Grant {
    pub(crate) fn label(&self) -> String {
        match self {
            Self::Edits => "Allow all edits".into(),
            Self::ReadsUnder(folder) => {
                format!("Allow reading {} in this session", folder.display())
            }
            Self::Command { .. } => "Allow this command in this session".into(),
        }
    }
}

pub(crate) struct Policy<'a> {
    pub(crate) mode: Mode,
    pub(crate) project: &'a Project,
    pub(crate) rules: &'a Rules,
    pub(crate) grants: &'a [Grant],
}

/// Why no tool can be used in this mode, if that is so.
pub(crate) fn forbids_tools(mode: Mode) -> Option<&'static str> {
    (mode == Mode::Chat).then_some(
        "Refused: chat mode has no access to the project. Answer without tools, or ask the user \
         to change the mode.",
    )
}

/// Why no file can be changed in this mode, if that is so.
pub(crate) fn forbids_edits(mode: Mode) -> Option<&'static str> {
    (mode == Mode::Plan).then_some(
        "Refused: plan mode changes nothing. Describe the change, or ask the user to change the \
         mode.",
    )
}

impl Policy<'_> {
    pub(crate) fn judge(&self, effect: &Effect) -> Verdict {
        if let Some(reason) = forbids_tools(self.mode) {
            return Verdict::Refuse(reason.into());
        }
        match effect {
            Effect::Read(path) => self.read(path),
            Effect::Change { change, .. } => self.change(change),
            Effect::Command { line, cwd } => self.command(line, cwd),
        }
    }

    fn may_read(&self, path: &WorkspacePath) -> bool {
        let covers = |grant: &Grant| matches!(grant, Grant::ReadsUnder(folder) if path.resolved().starts_with(folder));
        path.zone() != Zone::Outside || self.grants.iter().any(covers)
    }

    fn read(&self, path: &WorkspacePath) -> Verdict {
        if self.may_read(path) {
            return Verdict::Run;
        }
        let resolved = path.resolved();
        let folder = if resolved.is_dir() { Some(resolved) } else { resolved.parent() };
        Verdict::Ask {
            why: Some(format!("This reads `{}`, outside the project.", resolved.display())),
            always: folder.map(|folder| Grant::ReadsUnder(folder.into())),
        }
    }

    fn change(&self, change: &Change) -> Verdict {
        if let Some(reason) = forbids_edits(self.mode) {
            return Verdict::Refuse(reason.into());
        }
        if let Some(why) = change.files.iter().find_map(|file| self.needs_care(&file.path)) {
            return Verdict::Ask { why: Some(why), always: None };
        }
        match self.mode {
            Mode::AcceptEdits => Verdict::Run,
            _ => Verdict::Ask { why: None, always: Some(Grant::Edits) },
        }
    }

    /// Why a write to this path asks even when edits are accepted.
    fn needs_care(&self, path: &WorkspacePath) -> Option<String> {
        let shown = path.resolved().display();
        match path.zone() {
            Zone::Outside => Some(format!("This writes `{shown}`, outside the project.")),
            Zone::Project => Some(format!("This writes `{shown}`, outside this session's folder.")),
            Zone::Session => [path.absolute(), path.resolved()]
                .into_iter()
                .any(|path| self.holds_settings(path))
                .then(|| format!("`{path}` can make git, your editor or Cowrite run commands.")),
        }
    }

    fn holds_settings(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(self.project.root()).unwrap_or(path);
        // Case is ignored because many file systems ignore it.
        inside
            .iter()
            .any(|part| SETTINGS_FOLDERS.iter().any(|name| part.eq_ignore_ascii_case(name)))
    }

    fn command(&self, line: &CommandLine, cwd: &WorkspacePath) -> Verdict {
        use cowrite_shell::{Access, Verdict as Judged};

        let access = |argument: &str| {
            let path = cwd.resolved().join(argument);
            match self.project.resolve(&path.to_string_lossy()) {
                Ok(path) if self.may_read(&path) => Access::Readable,
                _ => Access::Outside,
            }
        };
        let grant = Grant::Command { text: line.text().into(), cwd: cwd.resolved().into() };
        match cowrite_shell::judge(line, self.rules, &access) {
            Judged::Denied { rule } => Verdict::Refuse(format!(
                "Refused by the user's rule `deny = \"{rule}\"`. Do not work around it."
            )),
            Judged::ReadOnly if self.may_read(cwd) => Verdict::Run,
            _ if self.mode == Mode::Plan => Verdict::Refuse(
                "Refused: plan mode runs only known read-only commands inside the project.".into(),
            ),
            _ if self.grants.contains(&grant) => Verdict::Run,
            _ if cwd.zone() == Zone::Outside => Verdict::Ask {
                why: Some(format!(
                    "This runs in `{}`, outside the project.",
                    cwd.resolved().display()
                )),
                always: Some(grant),
            },
            Judged::Allowed => Verdict::Run,
            _ => Verdict::Ask { why: None, always: Some(grant) },
        }
    }
}
