//! One file of notes. People edit it, so a change leaves every other line as it was.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use cowrite_agent::{Desk, ToolError};
use cowrite_config::{remedy, replace_file};
use cowrite_workspace::LineEnds;
use cowrite_workspace::link::{disk_text, with_lf};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

pub(super) const BUDGET: usize = 4_000;
const MARK: &str = "<!-- cowrite memory, format ";
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scope {
    User,
    #[default]
    Project,
}

impl Scope {
    pub(super) const ALL: [Self; 2] = [Self::User, Self::Project];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
        }
    }
}

/// All of its methods block.
pub(super) struct Notes {
    pub(super) path: PathBuf,
    lock: PathBuf,
}

impl Notes {
    /// A project's notes are kept outside it, so that no repository can bring its own.
    pub(super) fn of(scope: Scope, desk: &Desk) -> Self {
        let folder = desk.dirs().data().join("memory");
        let path = match scope {
            Scope::User => desk.dirs().config().join("memory.md"),
            Scope::Project => {
                let root = desk.workspace().project().root();
                let root = root.canonicalize().unwrap_or_else(|_| root.into());
                let name = root.file_name().unwrap_or_default().to_string_lossy();
                let hash = xxh3_64(root.as_os_str().as_encoded_bytes());
                folder.join(format!("{name:.40}-{hash:016x}.md"))
            }
        };
        Self { path, lock: folder.join(".lock") }
    }

    /// Without the format's mark.
    pub(super) fn read(&self) -> Result<String, ToolError> {
        Ok(body(&self.saved()?))
    }

    pub(super) fn add(&self, note: &str) -> Result<(), ToolError> {
        self.update(|text| {
            if items(text).iter().any(|item| wording(item) == wording(note)) {
                return Ok(text.into());
            }
            let added = format!("{}\n- {note}\n", text.trim_end());
            if body(&added).len() > BUDGET {
                return Err(ToolError::new(format!(
                    "Not saved: these notes may take {BUDGET} bytes. Shorten it, or first forget \
                     one that is out of date."
                )));
            }
            Ok(added)
        })
    }

    /// Removes the one note that is, or else holds, these words.
    pub(super) fn forget(&self, words: &str) -> Result<(), ToolError> {
        self.update(|text| {
            let (mut items, words) = (items(text), wording(words));
            let holders: Vec<_> = (0..items.len())
                .filter(|&at| !is_mark(&items[at]) && wording(&items[at]).contains(&words))
                .collect();
            let exact = holders.iter().find(|&&at| wording(&items[at]) == words);
            match (exact, &holders[..]) {
                (Some(&at), _) | (_, &[at]) => drop(items.remove(at)),
                _ => {
                    let count = holders.len();
                    return Err(ToolError::new(format!(
                        "Nothing was forgotten: {count} notes hold those words. Quote exactly one."
                    )));
                }
            }
            Ok(items.concat())
        })
    }

    /// A file without a mark is of the first format.
    fn saved(&self) -> Result<String, ToolError> {
        if !self.path.try_exists()? {
            return Ok(String::new());
        }
        let unusable =
            |why| ToolError::new(format!("Cannot use `{}`: {why}.", self.path.display()));
        let text = disk_text(&self.path)
            .ok_or_else(|| unusable("it is not a readable text file. Mend or delete it"))?;
        let format = text.lines().find_map(|line| {
            line.trim().strip_prefix(MARK)?.trim_end_matches("-->").trim().parse::<u32>().ok()
        });
        if format.is_some_and(|format| format > FORMAT) {
            return Err(unusable("it is from a newer Cowrite. Upgrade to use these notes"));
        }
        Ok(text)
    }

    fn update(&self, change: impl Fn(&str) -> Result<String, ToolError>) -> Result<(), ToolError> {
        let failed = |error: io::Error| {
            let next = remedy(&error).unwrap_or("Check that file, then try again.");
            ToolError::new(format!("Cannot save `{}`: {error}. {next}", self.path.display()))
        };
        let _held = self.lock().map_err(failed)?;
        let saved = self.saved()?;
        let fresh = format!("{MARK}{FORMAT} -->\n");
        let changed = change(&with_lf(if saved.trim().is_empty() { &fresh } else { &saved }))?;
        replace_file(&self.path, LineEnds::of(&saved).convert(&changed).as_bytes()).map_err(failed)
    }

    fn lock(&self) -> io::Result<File> {
        [&self.lock, &self.path]
            .iter()
            .filter_map(|path| path.parent())
            .try_for_each(fs::create_dir_all)?;
        let lock = File::create(&self.lock)?;
        lock.lock()?;
        Ok(lock)
    }
}

fn is_mark(line: &str) -> bool {
    line.trim_start().starts_with(MARK)
}

fn body(text: &str) -> String {
    text.lines().filter(|line| !is_mark(line)).collect::<Vec<_>>().join("\n").trim().into()
}

/// Each line, with the further indented lines that continue it.
fn items(text: &str) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let mut items = Vec::<String>::new();
    for line in text.split_inclusive('\n') {
        match items.last_mut() {
            Some(item) if indent(line) > indent(item) && unbulleted(line) == line.trim() => {
                item.push_str(line);
            }
            _ => items.push(line.into()),
        }
    }
    items
}

pub(super) fn unbulleted(note: &str) -> &str {
    let note = note.trim();
    ["- ", "* ", "+ "].iter().find_map(|bullet| note.strip_prefix(bullet)).unwrap_or(note)
}

fn wording(note: &str) -> String {
    unbulleted(note).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
