//! What the user has sent before, in a file that only they can read.
//!
//! Each line is `{"format":1,"text":"…"}`, oldest first. Chats append under a lock, and pass over
//! lines that they cannot read. A message that may hold a key lives only as long as the process.

use std::collections::HashSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cowrite_config::replace_file;
use cowrite_secrets::redact;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
/// Beyond this, the older half goes.
const MAX_FILE_BYTES: usize = 1024 * 1024;
const MAX_STORED_BYTES: usize = 32 * 1024;
/// How well-known services begin their keys.
const KEY_PREFIXES: [&str; 13] = [
    "sk-",
    "sk_",
    "gsk_",
    "xai-",
    "AIza",
    "AKIA",
    "ASIA",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "hf_",
    "xox",
];
const SHORTEST_KEY: usize = 20;
/// People put keys of any shape after these.
const SIGN_IN_COMMANDS: [&str; 3] = ["/connect", "/auth", "/logout"];

#[derive(Serialize, Deserialize)]
struct Entry {
    format: u32,
    text: String,
}

pub(crate) struct History {
    file: PathBuf,
    /// Oldest first, without repeats. Read when first needed.
    entries: Option<Vec<String>>,
}

impl History {
    pub(crate) fn new(file: PathBuf) -> Self {
        Self { file, entries: None }
    }

    pub(crate) fn newest_first(&mut self) -> impl Iterator<Item = &str> {
        self.entries().iter().rev().map(String::as_str)
    }

    /// The entries with `query` in any case, each with its place in [`Self::newest_first`].
    pub(crate) fn containing(&mut self, query: &str) -> impl Iterator<Item = (usize, &str)> {
        let query = query.to_lowercase();
        self.newest_first()
            .enumerate()
            .filter(move |(_, text)| text.to_lowercase().contains(&query))
    }

    pub(crate) fn add(&mut self, text: &str) {
        let entries = self.entries();
        entries.retain(|entry| entry != text);
        entries.push(text.into());
        if may_store(text)
            && let Err(error) = append(&self.file, text)
        {
            tracing::warn!("cannot add to {}: {error}", self.file.display());
        }
    }

    fn entries(&mut self) -> &mut Vec<String> {
        self.entries.get_or_insert_with(|| read(&self.file))
    }
}

/// As in a shell, a leading space keeps a message out.
fn may_store(text: &str) -> bool {
    let looks_like_key = |word: &str| {
        word.len() >= SHORTEST_KEY && KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
    };
    let mut words = text.split(|one: char| !one.is_ascii_alphanumeric() && !"-_".contains(one));
    text.len() <= MAX_STORED_BYTES
        && !text.starts_with(' ')
        && !text.split_whitespace().next().is_some_and(|first| SIGN_IN_COMMANDS.contains(&first))
        && !text.contains("PRIVATE KEY-----")
        && !redact::finds_key(text)
        && !words.any(looks_like_key)
}

fn read(file: &Path) -> Vec<String> {
    let bytes = fs::read(file).unwrap_or_default();
    let mut seen = HashSet::new();
    let mut entries: Vec<_> = bytes
        .rsplit(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Entry>(line).ok())
        .filter(|entry| entry.format <= FORMAT && seen.insert(entry.text.clone()))
        .map(|entry| entry.text)
        .collect();
    entries.reverse();
    entries
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let lock = open_privately(&path.with_extension("lock"))?;
    lock.lock()?;
    let mut file = open_privately(path)?;
    let old = fs::read(path)?;
    // A crash may have left half a line.
    let mut line = if old.last().is_none_or(|last| *last == b'\n') { vec![] } else { vec![b'\n'] };
    serde_json::to_writer(&mut line, &Entry { format: FORMAT, text: text.into() })?;
    line.push(b'\n');
    if old.len() <= MAX_FILE_BYTES {
        return file.write_all(&line);
    }
    drop(file);
    let newer_half = old[old.len() - MAX_FILE_BYTES / 2..].splitn(2, |byte| *byte == b'\n').nth(1);
    replace_file(path, [newer_half.unwrap_or_default(), &line[..]].concat())
}

fn open_privately(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_file_keeps_its_newest_entries() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("history.jsonl");
        let entry = |number: usize| format!("{number} {}", "x".repeat(30_000));
        (0..40).for_each(|number| append(&file, &entry(number)).unwrap());

        let kept = read(&file);
        assert!((17..30).contains(&kept.len()), "{}", kept.len());
        assert!(kept.iter().cloned().eq((40 - kept.len()..40).map(entry)));
    }

    #[test]
    fn a_torn_or_newer_line_costs_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("history.jsonl");
        fs::write(&file, "{\"format\":2,\"text\":\"newer\"}\n{\"format\":1,\"te").unwrap();
        append(&file, "whole").unwrap();
        assert_eq!(read(&file), ["whole"]);
    }
}
