//! `skill`, and each skill as a slash command. The prompt has names and descriptions only.
//!
//! Skills are read afresh for each use. A file of the user's own skill is read unasked if it lies
//! in that skill's folder and holds no secrets. Any other passes the gate.

use std::path::{Component, Path};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use cowrite_agent::{
    Advisor, CallSummary, CommandInfo, Commands, Desk, Prepared, Response, Source, Tool,
    ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec, parse_arguments,
};
use cowrite_config::Mode;
use cowrite_skills::{Catalogue, Origin, Skill, listing};
use cowrite_workspace::link::{disk_text, with_lf};
use cowrite_workspace::{Project, is_secret};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::{capped, spec};
use crate::saved::{beginning, off_thread, show_notices};

const MAX_BYTES: usize = 40_000;
const MAX_FILES: usize = 50;

pub(crate) struct Skills;

#[derive(Deserialize)]
struct Arguments {
    name: Option<String>,
    file: Option<String>,
    query: Option<String>,
}

#[async_trait]
impl Tool for Skills {
    fn spec(&self) -> ToolSpec {
        let text = json!({"type": "string"});
        let properties = json!({"name": text, "file": text, "query": text});
        spec("skill", "Load a skill by name, or a file of it. Or search by query.", properties, &[])
    }

    fn is_independent(&self, _: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let given = |key: &str| arguments[key].as_str().filter(|text| !text.is_empty());
        let title = match (given("name"), given("file")) {
            (Some(name), Some(file)) => format!("Read {file} of the skill {name}"),
            (Some(name), None) => format!("Load the skill {name}"),
            (None, _) => "Search the skills".into(),
        };
        CallSummary::new(ToolKind::Read, title)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { name, file, query } = parse_arguments(arguments)?;
        let [name, file, query] =
            [name, file, query].map(|it| it.filter(|it| !it.trim().is_empty()));
        let skills = for_model(context).await;
        let text = match (name, file, query) {
            (Some(name), file, _) => {
                let skill =
                    skills.iter().find(|skill| skill.name.eq_ignore_ascii_case(name.trim()));
                let skill = skill.ok_or_else(|| {
                    let near = listing::search(&skills, &name);
                    let near = near.unwrap_or_else(|| listing::overview(&skills));
                    ToolError::new(format!("There is no skill `{name}`. Pick one of:\n{near}"))
                })?;
                match file {
                    Some(file) => read_file(skill, &file, context).await?,
                    None => instructions(skill.clone(), context).await,
                }
            }
            (None, Some(_), _) => {
                return Err(ToolError::new("Give the skill's `name` with `file`."));
            }
            (None, None, Some(query)) => listing::search(&skills, &query)
                .unwrap_or_else(|| "No skill matches. Try other words, or go on without.".into()),
            (None, None, None) => listing::overview(&skills),
        };
        Ok(Prepared::done(ToolOutput::text(text)))
    }
}

/// Set once the session has had a skill. The tool then stays, since a change costs the cache.
#[derive(Default)]
struct Stocked(OnceLock<()>);

#[async_trait]
impl Source for Skills {
    fn start(&self, _: &Desk) {}

    async fn ready(&self, desk: &Desk) {
        let stocked = desk.state::<Stocked>();
        if stocked.0.get().is_none() && !enabled(desk).await.0.is_empty() {
            stocked.0.get_or_init(|| ());
        }
    }

    fn specs(&self, _: Option<&[ToolSpec]>, desk: &Desk) -> Vec<ToolSpec> {
        let is_offered = desk.state::<Stocked>().0.get().is_some() && desk.permits("skill");
        is_offered.then(|| self.spec()).into_iter().collect()
    }

    fn note(&self, _: &[ToolSpec], _: &Desk) -> Option<String> {
        None
    }

    fn forward(&self, _: &str, _: &Value) -> Option<(String, Value)> {
        None
    }

    fn tool(&self, name: &str, _: &Desk) -> Option<Arc<dyn Tool>> {
        (name == "skill").then(|| Arc::new(Self) as _)
    }
}

#[async_trait]
impl Advisor for Skills {
    async fn briefing(&self, desk: &Desk) -> Option<String> {
        let skills = for_model(desk).await;
        show_notices(desk);
        (desk.permits("skill") && !skills.is_empty()).then(|| {
            format!("If a skill fits the task, load it first:\n{}", listing::overview(&skills))
        })
    }
}

#[async_trait]
impl Commands for Skills {
    async fn list(&self, desk: &Desk) -> Vec<CommandInfo<String>> {
        let skills = enabled(desk).await.0.into_iter().filter(|skill| skill.is_command);
        let describe = |skill: Skill| CommandInfo {
            name: skill.name,
            description: listing::shortened(&skill.description, 120),
            hint: skill.hint.as_deref().map(crate::prompts::hint),
        };
        skills.map(describe).collect()
    }

    async fn run(&self, name: &str, argument: &str, desk: &Desk) -> Result<Response, ToolError> {
        let skill = enabled(desk).await.0.into_iter().find(|skill| skill.name == name);
        let mut skill =
            skill.ok_or_else(|| ToolError::new(format!("`/{name}` has no file now.")))?;
        // Not `$1`: in a skill, that is most often part of a shell example.
        skill.body = skill.body.replace("$ARGUMENTS", argument);
        desk.state::<Invoked>().0.lock().await.push(skill.name.clone());
        Ok(Response::Prompt(instructions(skill, desk).await))
    }
}

/// The skills that the user has run, whose files the model needs even if it may not pick them.
#[derive(Default)]
struct Invoked(tokio::sync::Mutex<Vec<String>>);

/// With a sentence for each that is broken.
async fn enabled(desk: &Desk) -> (Vec<Skill>, Vec<String>) {
    let loading = off_thread(desk, |desk| {
        let project = desk.workspace().project();
        Catalogue::load(desk.dirs(), desk.settings(), project.cwd(), project.root())
    });
    let Catalogue { mut skills, problems } = loading.await.unwrap_or_default();
    let reads_project = desk.mode() != Mode::Chat;
    skills.retain(|skill| skill.is_enabled && (reads_project || skill.origin != Origin::Project));
    (skills, problems)
}

async fn for_model(desk: &Desk) -> Vec<Skill> {
    let (mut skills, problems) = enabled(desk).await;
    for problem in problems {
        desk.workspace().notify_once(problem);
    }
    let invoked = desk.state::<Invoked>().0.lock().await.clone();
    skills.retain(|skill| skill.is_for_model || invoked.contains(&skill.name));
    skills
}

async fn instructions(skill: Skill, desk: &Desk) -> String {
    let writing = off_thread(desk, move |_| {
        let Some(folder) = &skill.folder else {
            return format!("Skill `{}`:\n\n{}", skill.name, skill.body);
        };
        let (name, place) = (&skill.name, folder.display().to_string());
        let body = skill.body.replace("${CLAUDE_SKILL_DIR}", &place);
        let body = bounded(&body, &folder.join("SKILL.md"));
        let mut text = format!("Skill `{name}`, whose paths are relative to {place}:\n\n{body}");
        let files = capped(skill.files(), MAX_FILES, |more| format!("and {more} more"));
        if !files.is_empty() {
            text += &format!("\n\n[Its files, for `skill` with `file`: {}]", files.join(", "));
        }
        text
    });
    writing.await.unwrap_or_default()
}

async fn read_file(skill: &Skill, file: &str, context: &ToolContext) -> Result<String, ToolError> {
    let missing = || {
        ToolError::new(format!("`{}` has no file `{file}`. Load it to see its files.", skill.name))
    };
    let folder = skill.folder.as_ref().ok_or_else(missing)?;
    let path = folder.join(file);
    let (real, home) = (path.canonicalize(), folder.canonicalize()?);
    let is_plain = !path
        .components()
        .skip(folder.components().count())
        .any(|part| part == Component::ParentDir);
    if !is_plain || !path.starts_with(folder) {
        return Err(ToolError::new(format!(
            "`{file}` is outside the skill. Use read_file for it."
        )));
    }
    let mut real = real.ok().filter(|real| real.is_file()).ok_or_else(missing)?;
    if skill.origin == Origin::Project || !real.starts_with(home) || is_secret(&real) {
        real = context.readable(&path.to_string_lossy()).await?.resolved().into();
    }
    let text = off_thread(context, move |_| disk_text(&real)).await.flatten().ok_or_else(|| {
        ToolError::new(format!("{} is not text. read_file shows images.", path.display()))
    })?;
    Ok(if text.is_empty() { "The file is empty.".into() } else { bounded(&with_lf(&text), &path) })
}

fn bounded(text: &str, path: &Path) -> String {
    match beginning(text, MAX_BYTES) {
        whole if whole.len() == text.len() => whole.into(),
        start => format!(
            "{start}\n[Cut here. read_file has the rest of {}, from about line {}.]",
            path.display(),
            start.lines().count()
        ),
    }
}
