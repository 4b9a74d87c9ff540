//! The kinds of sub-agent: three built in, and Markdown files of the project and of the user.
//!
//! A profile can only narrow its session's rights, so a project's needs no trust.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cowrite_agent::{Desk, Role, ToolError};
use cowrite_config::{Document, documents};

const MAX_INSTRUCTION_BYTES: usize = 32_000;
const DESCRIPTION_CHARS: usize = 200;
const INTRODUCTION_BYTES: usize = 4_000;

const READING: &str =
    "read_file list_dir glob grep graph_query diagnostics exec http_fetch web_search skill";

const EXPLORE: &str = "Find what the task asks about. You can change nothing. Answer with facts, \
                       cited as path:line, and say what you did not find.";
const REVIEW: &str = "Review what the task names. You can change nothing. Read the code and its \
                      callers. Report only real faults, worst first, each with path:line, how it \
                      fails, and the fix.";
const IMPLEMENT: &str = "Make the change that the task describes, and no other. Check it. Report \
                         the files that you changed, and what you did and did not verify.";

#[derive(Default)]
pub(super) struct Profile {
    pub(super) name: String,
    description: String,
    pub(super) model: Option<String>,
    pub(super) role: Role,
    pub(super) in_background: bool,
    pub(super) in_worktree: bool,
}

impl Profile {
    fn built_in(name: &str, instructions: &str, is_read_only: bool) -> Self {
        let tools = is_read_only.then(|| READING.split(' ').map(String::from).collect());
        let role =
            Role { instructions: instructions.into(), is_read_only, tools, ..Role::default() };
        Self { name: name.into(), role, ..Self::default() }
    }

    fn read(stem: String, document: Document) -> Result<Self, String> {
        if document.body.len() > MAX_INSTRUCTION_BYTES {
            return Err(format!("it is over {MAX_INSTRUCTION_BYTES} bytes"));
        }
        let flag = |key: &str| match document.text(key).as_deref() {
            None | Some("false") => Ok(false),
            Some("true") => Ok(true),
            Some(other) => Err(format!("`{key}` is `{other}`, and must be true or false")),
        };
        let says = |key: &str, value: &str| document.text(key).as_deref() == Some(value);
        // Such a list would otherwise be read as no limit, or as nonsense.
        if let Some(key) = ["tools", "disallowedTools"]
            .into_iter()
            .find(|key| document.fields.get(*key).is_some_and(|value| value.is_object()))
        {
            return Err(format!("`{key}` must be a list of names"));
        }
        let allowed = document.list("tools").filter(|names| *names != ["*"]);
        let denied = entries(&document.list("disallowedTools").unwrap_or_default());
        // A limit such as `Bash(git:*)` cannot be kept, so it grants nothing and denies all.
        let denied = denied.iter().filter_map(|name| name.split('(').next());
        let role = Role {
            instructions: document.body.clone(),
            is_read_only: flag("read_only")? || says("permissionMode", "plan"),
            tools: allowed.map(|list| {
                tools(entries(&list).iter().map(String::as_str).filter(|name| !name.contains('(')))
            }),
            withheld: tools(denied),
        };
        let description = document.text("description").unwrap_or_default();
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Self {
            name: document.text("name").unwrap_or(stem),
            description: description.chars().take(DESCRIPTION_CHARS).collect(),
            model: document.text("model").filter(|model| model != "inherit"),
            role,
            in_background: flag("background")?,
            in_worktree: says("isolation", "worktree"),
        })
    }

    /// A bare name such as `sonnet` is looked for among the models on offer. Profiles are shared
    /// between people, so one that matches none means the session's model.
    pub(super) fn model_id(&self, desk: &Desk) -> Option<String> {
        let model = self.model.as_ref()?;
        if model.contains('/') {
            return Some(model.clone());
        }
        let found = desk.model_ids().into_iter().find(|id| id.contains(model));
        if found.is_none() {
            desk.workspace().notify_once(format!(
                "No model on offer is called `{model}`, so `{}` uses the session's. Name one as \
                 `provider/model` in that profile.",
                self.name
            ));
        }
        found
    }
}

/// Commas or spaces part the entries, except within a pattern's brackets.
fn entries(list: &[String]) -> Vec<String> {
    let mut depth = 0_usize;
    let parts = |character: char| {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (character == ',' || character.is_whitespace())
    };
    let text = list.join(",").replace(" (", "(");
    text.split(parts).filter(|entry| !entry.is_empty()).map(String::from).collect()
}

/// Takes Claude Code's names, in any case of letters, as well as Cowrite's.
fn tools<'a>(names: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let own = names.map(|name| match name.to_ascii_lowercase().as_str() {
        // These two are Cowrite's own names too.
        "glob" | "grep" if name.starts_with('g') => name,
        "read" => "read_file",
        "ls" => "list_dir",
        "glob" => "glob list_dir",
        "grep" => "grep graph_query",
        "edit" | "multiedit" => "edit_file apply_patch rename_symbol",
        "skill" => "skill",
        "write" => "write_file",
        "bash" => "exec process verify",
        "webfetch" => "http_fetch",
        "websearch" => "web_search",
        "task" | "agent" => super::NAME,
        _ => name,
    });
    own.flat_map(str::split_whitespace).map(String::from).collect()
}

/// The profiles from files, and a sentence for each file that cannot be used. Of two with one name
/// the project's is kept.
async fn from_files(desk: &Desk) -> (Vec<Profile>, Vec<String>) {
    let project = desk.workspace().project();
    let may_read = |path: &PathBuf| {
        project.resolve(&path.to_string_lossy()).is_ok_and(|path| desk.may_read(&path))
    };
    let of_project = [project.cwd(), project.root()]
        .into_iter()
        .flat_map(|folder| [".cowrite/agents", ".claude/agents"].map(|name| folder.join(name)))
        .filter(may_read);
    let claude = std::env::home_dir().map(|home| home.join(".claude/agents"));
    let of_plugins = desk.settings().plugins.iter().map(|plugin| plugin.join("agents"));
    let of_user: Vec<_> =
        [desk.dirs().config().join("agents")].into_iter().chain(claude).chain(of_plugins).collect();
    let folders: Vec<_> = of_project.chain(of_user.iter().cloned()).collect();
    let reading = tokio::task::spawn_blocking(move || documents(&folders));
    let (found, mut problems) = reading.await.unwrap_or_default();

    let mut profiles = Vec::<Profile>::new();
    for (stem, path, document) in found {
        let profile = if of_user.iter().any(|folder| path.starts_with(folder)) || may_read(&path) {
            Profile::read(stem, document)
        } else {
            Err("it leads outside the project, or may hold secrets".into())
        };
        match profile {
            Ok(profile) if profiles.iter().any(|other| other.name == profile.name) => {}
            Ok(profile) => profiles.push(profile),
            Err(problem) => problems.push(format!("Cannot use {}: {problem}.", path.display())),
        }
    }
    problems.iter().for_each(|problem| desk.workspace().notify_once(problem.clone()));
    (profiles, problems)
}

pub(super) async fn find(name: &str, desk: &Desk) -> Result<Profile, ToolError> {
    let (mut profiles, problems) = from_files(desk).await;
    profiles.extend([
        Profile::built_in("explore", EXPLORE, true),
        Profile::built_in("review", REVIEW, true),
        Profile::built_in("implement", IMPLEMENT, false),
    ]);
    let names: BTreeSet<_> = profiles.iter().map(|profile| profile.name.clone()).collect();
    profiles.into_iter().find(|profile| profile.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names = Vec::from_iter(names).join(", ");
        let broken =
            if problems.is_empty() { "" } else { " The user has been told of broken profiles." };
        ToolError::new(format!("There is no profile `{name}`. Use one of: {names}.{broken}"))
    })
}

/// Tells the model of the profiles that the tool's own description cannot know.
pub(super) async fn introduce(desk: &Desk) -> Option<String> {
    let (profiles, _) = from_files(desk).await;
    let mut text = "More profiles for spawn_agent:".to_owned();
    for (index, Profile { name, description, .. }) in profiles.iter().enumerate() {
        let line = format!("\n- {name}: {description}");
        if text.len() + line.len() > INTRODUCTION_BYTES {
            let rest = profiles.len() - index;
            return Some(format!("{text}\nAnd {rest} more, which an unknown name lists."));
        }
        text += &line;
    }
    (!profiles.is_empty()).then_some(text)
}
