//! `AGENTS.md` and `CLAUDE.md`, and `/init`, which asks for one.
//!
//! Those of the user and of the session's folders join the system prompt. A nested or changed one
//! is appended as a message of its own, which stays when old tool results are cleared.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use cowrite_agent::{Advisor, CallReport, CommandInfo, Commands, Desk, Mode, Response, ToolError};
use cowrite_workspace::WorkspacePath;

use crate::saved::{Source, beginning, off_thread, show_notices};

const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md"];
const MAX_FILE_BYTES: usize = 16_000;
/// For all the files that are sent at one time.
const MAX_BYTES: usize = 32_000;
const MAX_IMPORTS: usize = 20;

const INIT: &str = "Write AGENTS.md in the project root, for coding agents that are new to this \
    project. First read its manifests, README, CI files and any rules for other agents, and ask \
    graph_query for an overview. Give the commands to build, lint and test it (one test too), its \
    layout, and the conventions that the code does not make obvious. State only what you found, in \
    under 60 lines. If AGENTS.md or CLAUDE.md exists, improve that file and keep what people wrote.";

pub(crate) struct Instructions;

#[derive(Default)]
struct Told {
    /// The text that the model has of each file. `None` until this process has seen the session.
    files: Option<HashMap<PathBuf, String>>,
    /// Paths whose folders have yet to be looked at.
    touched: BTreeSet<PathBuf>,
    has_briefed: bool,
}

fn with_told<T>(desk: &Desk, work: impl FnOnce(&mut Told) -> T) -> T {
    work(&mut desk.state::<Mutex<Told>>().lock().unwrap_or_else(PoisonError::into_inner))
}

struct File {
    path: PathBuf,
    /// The folder that it governs. The user's own govern everything.
    scope: Option<PathBuf>,
    text: String,
}

#[async_trait]
impl Advisor for Instructions {
    async fn briefing(&self, desk: &Desk) -> Option<String> {
        let files = off_thread(desk, standing).await?;
        with_told(desk, |told| {
            // Only the first briefing comes with the conversation whole.
            let is_first =
                !std::mem::replace(&mut told.has_briefed, true) && desk.turn_number() <= 1;
            let is_nested = |path: &PathBuf| files.iter().all(|file| file.path != *path);
            told.files.get_or_insert_default().retain(|path, _| is_first && is_nested(path));
        });
        tell(files, desk)
    }

    async fn on_prompt(&self, _: &str, mentioned: &[WorkspacePath], desk: &Desk) -> Option<String> {
        let files = off_thread(desk, standing).await?;
        let is_new = with_told(desk, |told| {
            told.touched.extend(mentioned.iter().map(|path| path.absolute().to_owned()));
            let is_new = told.files.is_none();
            // The system prompt has them already, or is about to.
            let texts = || files.iter().map(|file| (file.path.clone(), file.text.clone()));
            told.files.get_or_insert_with(|| texts().collect());
            is_new
        });
        if is_new { None } else { tell(files, desk) }
    }

    async fn after_call(&self, call: &CallReport<'_>, _: bool, desk: &Desk) -> Option<String> {
        let places = call.summary.locations.iter().map(|place| place.path.clone());
        let folders = ["path", "cwd"].into_iter().filter_map(|key| {
            let path = desk.workspace().project().resolve(call.arguments[key].as_str()?).ok()?;
            Some(path.absolute().to_owned())
        });
        with_told(desk, |told| told.touched.extend(places.chain(folders)));
        None
    }

    async fn on_step(&self, desk: &Desk) -> Option<String> {
        let touched = with_told(desk, |told| std::mem::take(&mut told.touched));
        if touched.is_empty() {
            return None;
        }
        tell(off_thread(desk, move |desk| nested(&touched, desk)).await?, desk)
    }
}

/// The folders from a root down to `path`. None if it lies outside the project.
fn descent<'a>(path: &'a Path, roots: &'a [PathBuf]) -> impl Iterator<Item = &'a Path> {
    path.ancestors().take_while(|folder| roots.iter().any(|root| folder.starts_with(root)))
}

fn standing_folders(desk: &Desk) -> BTreeSet<PathBuf> {
    let project = desk.workspace().project();
    let (roots, opened) =
        (project.roots(), [project.cwd()].into_iter().chain(project.extra_roots()));
    opened.flat_map(|folder| descent(folder, &roots)).map(Path::to_owned).collect()
}

fn standing(desk: &Desk) -> Vec<File> {
    let mut files = in_folder(&desk.dirs().config(), Source::User, desk);
    for folder in standing_folders(desk) {
        files.extend(in_folder(&folder, Source::Project, desk));
    }
    files
}

fn nested(touched: &BTreeSet<PathBuf>, desk: &Desk) -> Vec<File> {
    let (roots, standing) = (desk.workspace().project().roots(), standing_folders(desk));
    let folders: BTreeSet<_> = touched.iter().flat_map(|path| descent(path, &roots)).collect();
    let folders = folders.into_iter().filter(|folder| !standing.contains(*folder));
    folders.flat_map(|folder| in_folder(folder, Source::Project, desk)).collect()
}

/// A folder's files and what they import. One that is a link to another, or a copy, counts once.
fn in_folder(folder: &Path, source: Source, desk: &Desk) -> Vec<File> {
    let entries = [folder.to_owned(), folder.join(".claude")].map(fs::read_dir);
    let is_named = |entry: &fs::DirEntry| {
        NAMES.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name))
    };
    let entries = entries.into_iter().flatten().flatten().flatten().filter(is_named);
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by_key(|path| path.file_name().map(|name| name.to_ascii_lowercase()));
    paths.reverse();

    let (mut files, mut imports_left) = (Vec::<File>::new(), MAX_IMPORTS);
    while let Some(path) = paths.pop() {
        let text = match source.read(&path, desk) {
            Ok(text) => text.trim().to_owned(),
            Err(problem) => {
                desk.workspace().notify_once(problem);
                continue;
            }
        };
        if text.is_empty() || files.iter().any(|file| file.text == text) {
            continue;
        }
        let beside = path.parent().unwrap_or(folder);
        let imported = imports(&text).map(|name| beside.join(name)).filter(|path| path.is_file());
        let imported: Vec<_> = imported.take(imports_left).collect();
        imports_left -= imported.len();
        paths.extend(imported.into_iter().rev());
        files.push(File { path, scope: (source == Source::Project).then(|| folder.into()), text });
    }
    files
}

/// Each `@name.md` outside code.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let prose = text.split("```").step_by(2).flat_map(|text| text.split('`').step_by(2));
    let names = prose.flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('@'));
    let names = names.map(|name| name.trim_end_matches(['.', ',', ';', ':', ')']));
    names.filter(|name| {
        Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("md"))
    })
}

/// Words the files that the model does not have as they are now.
fn tell(files: Vec<File>, desk: &Desk) -> Option<String> {
    let (mut blocks, mut room) = (Vec::new(), MAX_BYTES);
    for File { path, scope, text } in files {
        let earlier = with_told(desk, |told| {
            told.files.get_or_insert_default().insert(path.clone(), text.clone())
        });
        if earlier.as_ref() == Some(&text) {
            continue;
        }
        let (path, shown) = (path.display(), beginning(&text, room.min(MAX_FILE_BYTES)));
        room -= shown.len();
        let mut body = shown.to_owned();
        if shown.len() < text.len() {
            let lines = shown.lines().count();
            body +=
                &format!("\n[Cut short. Read the file from line {} for the rest.]", lines.max(1));
            desk.workspace().notify_once(format!(
                "`{path}` is too long: the model has its first {lines} lines. Shorten it, or move \
                 parts to the folders that they are about."
            ));
        }
        let scope = scope.map_or("all projects".into(), |folder| folder.display().to_string());
        let change = if earlier.is_some() { " replaces=\"its earlier text\"" } else { "" };
        blocks.push(format!(
            "<instructions file=\"{path}\" for=\"{scope}\"{change}>\n{body}\n</instructions>"
        ));
    }
    show_notices(desk);
    (!blocks.is_empty()).then(|| blocks.join("\n"))
}

#[async_trait]
impl Commands for Instructions {
    async fn list(&self, _: &Desk) -> Vec<CommandInfo<String>> {
        let description = "Write or improve the project's AGENTS.md";
        vec![CommandInfo { name: "init", description, hint: Some("what to stress") }.into()]
    }

    async fn run(&self, _: &str, _: &str, desk: &Desk) -> Result<Response, ToolError> {
        Ok(match desk.mode() {
            Mode::Chat | Mode::Plan => Response::Notice(
                "This mode cannot write AGENTS.md. Run `/mode ask`, then `/init` again.".into(),
            ),
            _ => Response::Prompt(INIT.into()),
        })
    }
}
