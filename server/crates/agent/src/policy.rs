//! Whether an effect runs, asks or is refused. A function of plain inputs, with no dialogue.
//!
//! In order: the mode's limits and `deny` refuse; `unrestricted` runs the rest; whatever has a
//! reason of its own to ask asks; then the tool's rule decides, and last the mode.

use std::path::{Path, PathBuf};

use cowrite_config::{Mode, SavedGrant, Settings, ToolRule};
use cowrite_shell::{Access, CommandLine, Rules, Verdict as Judged};
use cowrite_workspace::{Change, Project, WorkspacePath, Zone, is_secret};

use crate::effect::Effect;
use crate::grant::{Always, Grant};

/// Files with or under these names make git, an editor, a shell or an agent run code.
pub(crate) const SETTINGS_NAMES: [&str; 10] = [
    ".git",
    ".cowrite",
    ".mcp.json",
    ".claude",
    ".vscode",
    ".zed",
    ".idea",
    ".nvim.lua",
    ".exrc",
    ".envrc",
];

/// Its `ask` or `deny` holds for every command, or any other tool that runs one would evade it.
const COMMAND_TOOL: &str = "exec";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Run,
    Ask(Question),
    Refuse(String),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Question {
    /// Explains a question that the mode alone would not raise.
    pub(crate) why: Option<String>,
    /// What any yes allows besides this call.
    pub(crate) implied: Option<Grant>,
    pub(crate) always: Option<Always>,
}

pub(crate) struct Policy<'a> {
    pub(crate) mode: Mode,
    pub(crate) project: &'a Project,
    /// The project is a sub-agent's throwaway copy, whose changes are judged when they are merged.
    pub(crate) is_draft: bool,
    pub(crate) settings: &'a Settings,
    pub(crate) grants: &'a [Grant],
    /// Cowrite's settings and stored permissions, wherever they lie.
    pub(crate) own_folders: &'a [PathBuf],
    /// Cowrite's stored keys and tokens.
    pub(crate) credentials_file: &'a Path,
    /// The session's own files, such as long output.
    pub(crate) scratch: &'a Path,
    /// Why there is no sandbox, if that has been found to be so.
    pub(crate) no_sandbox: Option<&'a str>,
}

/// The names that stand for a tool: `mcp` and `mcp__SERVER` cover `mcp__SERVER__TOOL`.
pub(crate) fn names_of(tool: &str) -> impl Iterator<Item = &str> {
    let groups = if tool.starts_with("mcp__") { 2 } else { 0 };
    tool.match_indices("__").take(groups).map(|(end, _)| &tool[..end]).chain([tool])
}

/// The strictest of the rules that cover a tool.
fn rule_for(settings: &Settings, tool: &str) -> Option<ToolRule> {
    names_of(tool).filter_map(|name| settings.tools.get(name).copied()).max()
}

pub(crate) fn denies(settings: &Settings, tool: &str) -> bool {
    rule_for(settings, tool) == Some(ToolRule::Deny)
}

/// False if the settings refuse every command, whichever tool would run it.
pub fn may_run_commands(settings: &Settings) -> bool {
    !denies(settings, COMMAND_TOOL)
}

/// The strictest rule for a call with this effect, and the tool that it names.
fn rule_for_call<'a>(
    settings: &Settings,
    tool: &'a str,
    effect: &Effect,
) -> Option<(&'a str, ToolRule)> {
    let is_command = matches!(effect, Effect::Command { .. } | Effect::Input { .. });
    let of = |tool: &'a str| Some((tool, rule_for(settings, tool)?));
    let of_commands = of(COMMAND_TOOL).filter(|(_, rule)| is_command && *rule != ToolRule::Allow);
    of_commands.into_iter().chain(of(tool)).max_by_key(|(_, rule)| *rule)
}

fn tool_is_denied(tool: &str) -> String {
    format!("Refused: the user has set `{tool}` to deny. Do not work around it.")
}

/// Why this tool cannot be used at all, if that is so.
pub(crate) fn forbids_tool(mode: Mode, settings: &Settings, tool: &str) -> Option<String> {
    if mode == Mode::Chat {
        return Some(CHAT.into());
    }
    denies(settings, tool).then(|| tool_is_denied(tool))
}

/// Why nothing can be changed in this mode, if that is so.
pub(crate) fn forbids_edits(mode: Mode) -> Option<&'static str> {
    (mode == Mode::Plan).then_some(
        "Refused: plan mode changes nothing. Describe the change, or ask the user to change the \
         mode.",
    )
}

const CHAT: &str = "Refused: chat mode has no access to the project. Answer without tools, or ask \
                    the user to change the mode.";

const UNSEEN_EDITS: &str =
    "This runs in a sub-agent's worktree, on edits that you have not approved yet.";

fn because(why: impl Into<String>, always: Option<Always>) -> Verdict {
    Verdict::Ask(Question { why: Some(why.into()), implied: None, always })
}

fn routine(always: Option<Always>) -> Verdict {
    Verdict::Ask(Question { always, ..Question::default() })
}

impl Policy<'_> {
    /// `tool` is none for what the user asked for themselves, such as a mention.
    pub(crate) fn judge(&self, tool: Option<&str>, effect: &Effect) -> Verdict {
        let verdict = match effect {
            _ if self.mode == Mode::Chat => Verdict::Refuse(CHAT.into()),
            Effect::Use => Verdict::Run,
            Effect::Read(path) => self.read(path),
            Effect::Change { change, .. } => self.change(change),
            Effect::Command { line, cwd, wants_sandbox } => self.command(line, cwd, *wants_sandbox),
            Effect::Input { job, is_confined, text } => self.input(job, *is_confined, text),
            Effect::Note { is_for_all_projects, .. } => match forbids_edits(self.mode) {
                Some(reason) => Verdict::Refuse(reason.into()),
                // What one repository talks the model into must not follow the user to the next.
                None if *is_for_all_projects => {
                    because("This changes what the model is told in all of your projects.", None)
                }
                None => Verdict::Run,
            },
            Effect::Fetch { host, .. } => self.fetch(host),
            Effect::External { .. } => self.external(tool),
        };
        // A call's reads come before its main effect, which is where its tool's rule applies.
        let tool = tool.filter(|_| !matches!(effect, Effect::Read(_)));
        match (verdict, tool.and_then(|tool| rule_for_call(self.settings, tool, effect))) {
            (refusal @ Verdict::Refuse(_), _) => refusal,
            (_, Some((tool, ToolRule::Deny))) => Verdict::Refuse(tool_is_denied(tool)),
            _ if self.mode == Mode::Unrestricted => Verdict::Run,
            (Verdict::Ask(Question { why: None, .. }), Some((_, ToolRule::Allow))) => Verdict::Run,
            (
                Verdict::Run | Verdict::Ask(Question { why: None, .. }),
                Some((tool, ToolRule::Ask)),
            ) => because(format!("Your settings ask before each use of `{tool}`."), None),
            (verdict, _) => verdict,
        }
    }

    fn access(&self, path: &WorkspacePath) -> Access {
        let resolved = path.resolved();
        if [path.requested(), resolved].into_iter().any(is_secret) {
            Access::Secret
        } else if self.needs_care(path).is_none() {
            Access::Writable
        } else if path.zone() != Zone::Outside
            || resolved.starts_with(self.scratch)
            || self.grants.iter().any(|grant| grant.lets_read(resolved))
        {
            Access::Readable
        } else {
            Access::Outside
        }
    }

    fn read(&self, path: &WorkspacePath) -> Verdict {
        let resolved = path.resolved();
        // Case is ignored, as it is by the usual file systems of macOS and Windows.
        if resolved.as_os_str().eq_ignore_ascii_case(self.credentials_file) {
            return Verdict::Refuse("Refused: that file holds the user's stored keys.".into());
        }
        match self.access(path) {
            Access::Writable | Access::Readable => Verdict::Run,
            Access::Secret => because(
                format!("`{path}` may hold secrets, which would go to the model's provider."),
                None,
            ),
            Access::Outside => {
                let folder = if resolved.is_dir() { Some(resolved) } else { resolved.parent() };
                // One yes must not open the home folder, or anything above it.
                let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
                let folder = folder.filter(|folder| {
                    folder.parent().is_some()
                        && !home.as_ref().is_some_and(|home| home.starts_with(folder))
                });
                let others = if folder.is_some() {
                    " Allowing it covers the other files in that folder."
                } else {
                    ""
                };
                Verdict::Ask(Question {
                    why: Some(format!(
                        "This reads `{}`, outside the project.{others}",
                        resolved.display()
                    )),
                    implied: folder.map(|folder| Grant::FilesIn(folder.into())),
                    always: folder.map(|folder| saved([SavedGrant::Folder(folder.into())])),
                })
            }
        }
    }

    fn change(&self, change: &Change) -> Verdict {
        if let Some(reason) = forbids_edits(self.mode) {
            return Verdict::Refuse(reason.into());
        }
        match (change.files.iter().find_map(|file| self.needs_care(&file.path)), self.mode) {
            (Some(why), _) => because(why, None),
            (None, Mode::Ask) if !self.is_draft => routine(Some(Always::AcceptEdits)),
            (None, _) => Verdict::Run,
        }
    }

    /// Why a write to this path asks even when edits are accepted.
    fn needs_care(&self, path: &WorkspacePath) -> Option<String> {
        let shown = path.resolved().display();
        match path.zone() {
            Zone::Outside => Some(format!("This writes `{shown}`, outside the project.")),
            Zone::Project => Some(format!("This writes `{shown}`, outside this session's folder.")),
            Zone::Session => [path.requested(), path.absolute(), path.resolved()]
                .into_iter()
                .any(|path| self.holds_settings(path))
                .then(|| format!("`{path}` can make git, your editor or Cowrite run commands.")),
        }
    }

    fn holds_settings(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(self.project.root()).unwrap_or(path);
        // Case is ignored because many file systems ignore it.
        inside.iter().any(|part| SETTINGS_NAMES.iter().any(|name| part.eq_ignore_ascii_case(name)))
            // A draft lies in Cowrite's own folder, and holds nothing of Cowrite's.
            || !self.is_draft && self.own_folders.iter().any(|folder| path.starts_with(folder))
    }

    pub(crate) fn judge_line(&self, line: &CommandLine, cwd: &Path) -> Judged {
        let commands = &self.settings.commands;
        let saved = self.grants.iter().filter_map(|grant| match grant {
            Grant::Saved(SavedGrant::Command(rule)) => Some(rule),
            _ => None,
        });
        let allow = commands.allow.iter().chain(saved).cloned().collect();
        let rules = Rules { allow, ask: commands.ask.clone(), deny: commands.deny.clone() };
        cowrite_shell::judge(line, &rules, cwd, &|path| {
            self.project.resolve(path).map_or(Access::Outside, |path| self.access(&path))
        })
    }

    fn command(&self, line: &CommandLine, cwd: &WorkspacePath, wants_sandbox: bool) -> Verdict {
        let exact = Grant::Command { text: line.text().into(), cwd: cwd.resolved().into() };
        let always = |rules: Vec<String>| {
            Some(if rules.is_empty() {
                Always::Grants(vec![exact.clone()])
            } else {
                saved(rules.into_iter().map(SavedGrant::Command))
            })
        };
        let is_auto = self.mode == Mode::Auto;
        match self.judge_line(line, cwd.resolved()) {
            Judged::Denied { rule } => denied(&rule),
            _ if is_auto && !wants_sandbox => {
                because("This would run outside the sandbox, with all of your rights.", None)
            }
            Judged::ReadOnly if self.read(cwd) == Verdict::Run => Verdict::Run,
            _ if self.mode == Mode::Plan => Verdict::Refuse(
                "Refused: plan mode runs only known read-only commands inside the project.".into(),
            ),
            Judged::Ask { why } => because(why, None),
            Judged::Risky { why, .. } if self.has_unseen_edits() => because(why, None),
            _ if self.has_unseen_edits() => because(UNSEEN_EDITS, None),
            _ if self.grants.contains(&exact) => Verdict::Run,
            Judged::Risky { why, always: rules } => because(why, always(rules)),
            _ if cwd.zone() == Zone::Outside => because(
                format!("This runs in `{}`, outside the project.", cwd.resolved().display()),
                always(Vec::new()),
            ),
            Judged::ReadOnly | Judged::Allowed => Verdict::Run,
            Judged::Unlisted { always: rules } => match self.no_sandbox {
                None if is_auto => Verdict::Run,
                Some(why) if is_auto => because(
                    format!("{why} So `auto` asks, and this would run with all of your rights."),
                    always(rules),
                ),
                _ => routine(always(rules)),
            },
        }
    }

    /// What the user has allowed for code that they approved must not run code that they haven't.
    fn has_unseen_edits(&self) -> bool {
        self.is_draft && self.mode == Mode::Ask
    }

    /// The job may be a shell, so what is typed is judged as a command too.
    fn input(&self, job: &str, is_confined: bool, text: &str) -> Verdict {
        let grant = Grant::Input(job.into());
        match (
            self.judge_line(&CommandLine::parse(text), self.project.cwd()),
            forbids_edits(self.mode),
        ) {
            (Judged::Denied { rule }, _) => denied(&rule),
            (_, Some(reason)) => Verdict::Refuse(reason.into()),
            (Judged::Risky { why, .. }, _) => because(why, None),
            // Not all that is unclear as a command: it may be meant for a program's own prompt.
            (Judged::Ask { why }, _) if self.matches_ask_rule(text) => because(why, None),
            _ if self.has_unseen_edits() => because(UNSEEN_EDITS, None),
            _ if self.mode == Mode::Auto && is_confined || self.grants.contains(&grant) => {
                Verdict::Run
            }
            _ => routine(Some(Always::Grants(vec![grant]))),
        }
    }

    fn matches_ask_rule(&self, text: &str) -> bool {
        let rules = Rules { deny: self.settings.commands.ask.clone(), ..Rules::default() };
        let judged =
            cowrite_shell::judge(&CommandLine::parse(text), &rules, self.project.cwd(), &|_| {
                Access::Outside
            });
        matches!(judged, Judged::Denied { .. })
    }

    /// It runs outside the sandbox, and what it says of itself proves nothing.
    fn external(&self, tool: Option<&str>) -> Verdict {
        if self.mode == Mode::Plan {
            return Verdict::Refuse(
                "Refused: plan mode runs no tool that may change something unseen. Go on without \
                 it, or ask the user to change the mode."
                    .into(),
            );
        }
        match tool.map(|tool| SavedGrant::Tool(tool.into())) {
            Some(grant) if self.grants.contains(&Grant::Saved(grant.clone())) => Verdict::Run,
            grant => routine(grant.map(|grant| saved([grant]))),
        }
    }

    /// A URL can carry data out, so no mode but `unrestricted` fetches from a new host unasked.
    fn fetch(&self, host: &str) -> Verdict {
        let grant = SavedGrant::Host(host.into());
        if self.settings.web.names(host) || self.grants.contains(&Grant::Saved(grant.clone())) {
            return Verdict::Run;
        }
        routine(Some(saved([grant])))
    }
}

fn saved(grants: impl IntoIterator<Item = SavedGrant>) -> Always {
    Always::Grants(grants.into_iter().map(Grant::Saved).collect())
}

fn denied(rule: &str) -> Verdict {
    Verdict::Refuse(format!(
        "Refused by the user's rule `deny = \"{rule}\"`. Do not work around it."
    ))
}
