//! One skill. Its name is safe as a folder's name and as a slash command.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use cowrite_config::Document;
use cowrite_workspace::is_secret;
use cowrite_workspace::link::{disk_text, with_lf};

const MAX_BYTES: u64 = 256_000;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 1_024;
/// In one walk. It also ends a loop of links.
const MAX_ENTRIES: usize = 5_000;
const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    Plugin,
    /// Possibly a stranger's repository.
    Project,
    Starter,
}

impl Origin {
    pub fn id(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Plugin => "plugin",
            Self::Project => "project",
            Self::Starter => "starter",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Skill {
    pub name: String,
    /// One line.
    pub description: String,
    /// What may follow its slash command.
    pub hint: Option<String>,
    pub body: String,
    pub origin: Origin,
    /// A starter has none.
    pub folder: Option<PathBuf>,
    pub is_enabled: bool,
    pub is_for_model: bool,
    pub is_command: bool,
}

impl Skill {
    /// Reads a `SKILL.md`. With `within`, a link must lead into that folder or to another
    /// `SKILL.md`, so that a stranger's link brings in no other file. The error is a sentence.
    pub(crate) fn read(file: &Path, origin: Origin, within: Option<&Path>) -> Result<Self, String> {
        let folder = file.parent().unwrap_or(file);
        let load = || -> Result<Self, String> {
            let real = file.canonicalize().map_err(|error| error.to_string())?;
            let is_astray = within.is_some_and(|root| !real.starts_with(root)) && !is_main(&real);
            if is_astray || is_secret(&real) {
                return Err("it is a link out of its project, or may hold secrets".into());
            }
            if fs::metadata(&real).is_ok_and(|file| file.len() > MAX_BYTES) {
                return Err("it is over 256 kB. Move details to files beside it".into());
            }
            let text = real.is_file().then(|| disk_text(&real)).flatten();
            let text = text.ok_or("it is not a readable text file")?;
            let fallback = folder.file_name().unwrap_or_default().to_string_lossy();
            Self::parse(&with_lf(&text), &fallback, origin)
        };
        match load() {
            Ok(skill) => Ok(Self { folder: Some(folder.into()), ..skill }),
            Err(why) => Err(format!("The skill `{}` is skipped: {why}.", file.display())),
        }
    }

    pub(crate) fn parse(text: &str, fallback_name: &str, origin: Origin) -> Result<Self, String> {
        let document = Document::parse(text)?;
        let line = |key: &str| {
            let text = document.text(key)?.replace(char::is_control, " ");
            let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
            Some(line[..line.floor_char_boundary(MAX_DESCRIPTION_BYTES)].to_owned())
        };
        let says =
            |key: &str, value: &str| line(key).is_some_and(|it| it.eq_ignore_ascii_case(value));
        let names = line("name").into_iter().chain([fallback_name.to_owned()]);
        let name = (names.map(|name| name.replace(' ', "-")).find(|name| is_name(name)))
            .ok_or("it needs a `name` of up to 64 letters, digits and hyphens")?;
        Ok(Self {
            name,
            description: line("description").ok_or("its front matter needs a `description`")?,
            hint: line("argument-hint"),
            origin,
            folder: None,
            is_enabled: true,
            is_for_model: !says("disable-model-invocation", "true"),
            is_command: !says("user-invocable", "false"),
            body: document.body,
        })
    }

    /// Its other files, relative to its folder, the shallowest first.
    pub fn files(&self) -> Vec<String> {
        let Some(folder) = &self.folder else { return Vec::new() };
        let mut files = Vec::new();
        walk(folder, |paths| {
            let shown = paths.iter().filter(|path| path.is_file() && !is_hidden(path));
            let relative = shown.filter_map(|path| path.strip_prefix(folder).ok()?.to_str());
            let others = relative.filter(|path| !path.eq_ignore_ascii_case("SKILL.md"));
            files.extend(others.map(|path| path.replace('\\', "/")));
            paths.retain(|path| !is_hidden(path) && !path.is_symlink());
        });
        files
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= MAX_NAME_CHARS
        && name.chars().all(|one| one.is_alphanumeric() || "-_.:".contains(one))
}

/// Each `SKILL.md` in or below `folder`, and each dead link that may have led to one. What lies
/// below a skill belongs to that skill.
pub(crate) fn main_files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    walk(folder, |paths| {
        found.extend(paths.iter().filter(|path| path.is_symlink() && !path.exists()).cloned());
        if let Some(main) = paths.iter().find(|path| is_main(path) && path.exists()).cloned() {
            found.retain(|other| other.parent() != main.parent());
            found.push(main);
            paths.clear();
        }
    });
    found
}

/// Shows `visit` each folder's sorted entries, and enters those that it leaves in the list.
fn walk(start: &Path, mut visit: impl FnMut(&mut Vec<PathBuf>)) {
    let (mut folders, mut room) = (VecDeque::from([(start.to_owned(), 0)]), MAX_ENTRIES);
    while let Some((folder, depth)) = folders.pop_front() {
        let Ok(entries) = fs::read_dir(folder) else { continue };
        let mut paths: Vec<_> = entries.flatten().take(room).map(|one| one.path()).collect();
        room -= paths.len();
        paths.retain(|path| !path.ends_with(".git") && !path.ends_with("node_modules"));
        paths.sort();
        visit(&mut paths);
        let below = paths.into_iter().filter(|path| depth < MAX_DEPTH && path.is_dir());
        folders.extend(below.map(|path| (path, depth + 1)));
    }
}

fn is_main(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
