//! Drawing a change so that the user sees all of it before approving.
//!
//! The protocol's diff cannot say that a file goes away or moves, and some clients draw only a
//! call's first item. So deletions and renames get a sentence, and those clients an overview.

use std::collections::HashSet;
use std::iter::zip;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{Diff, ToolCallContent};
use cowrite_agent::CallContent;
use cowrite_secrets::harmless_line;

const CONTEXT_LINES: usize = 3;

struct File<'a> {
    path: &'a Path,
    moved_from: Option<&'a Path>,
    old: Option<&'a str>,
    new: Option<&'a str>,
}

/// Draws the diffs among `content`.
pub(crate) fn draw(content: &[CallContent], first_diff_only: bool) -> Vec<ToolCallContent> {
    let files = files(content);
    let folder = common_folder(&files);
    let needs_words = |file: &File| file.new.is_none() || file.moved_from.is_some();
    let mut items = Vec::new();
    if first_diff_only && (files.len() > 1 || files.iter().any(needs_words)) {
        items.push(overview(&files, &folder).into());
    }
    for file in &files {
        let diff = Diff::new(file.path, file.new.unwrap_or_default());
        items.push(diff.old_text(file.old.map(String::from)).into());
        if needs_words(file) {
            items.push(file.action(&folder).into());
        }
    }
    items
}

/// As in git, a deletion and a creation of much the same text are a rename.
fn files(content: &[CallContent]) -> Vec<File<'_>> {
    let mut files: Vec<File> = Vec::new();
    for item in content {
        let CallContent::Diff { path, old, new } = item else { continue };
        let mut file = File { path, moved_from: None, old: old.as_deref(), new: new.as_deref() };
        let is_source = |last: &mut File| match (last.old, last.new, file.old, file.new) {
            (Some(deleted), None, None, Some(created)) => is_alike(deleted, created),
            _ => false,
        };
        if let Some(source) = files.pop_if(is_source) {
            (file.moved_from, file.old) = (Some(source.path), source.old);
        }
        files.push(file);
    }
    files
}

fn is_alike(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.lines().collect::<HashSet<_>>());
    old.intersection(&new).count() * 2 >= old.len().max(new.len())
}

fn common_folder(files: &[File]) -> PathBuf {
    let paths = || files.iter().flat_map(|file| file.moved_from.into_iter().chain([file.path]));
    let mut folders = paths().take(1).flat_map(|path| path.ancestors().skip(1));
    folders
        .find(|folder| paths().all(|path| path.starts_with(folder)))
        .unwrap_or(Path::new(""))
        .into()
}

/// One diff of every file. Its path names no real file, so no client can take it for one.
fn overview(files: &[File], folder: &Path) -> Diff {
    let (mut old, mut new) = (String::new(), String::new());
    for file in files {
        // The rule keeps the files apart. The action is an added line, which no client folds away.
        let rule = format!("======== {} ========\n", name(file.path, folder));
        old += &rule;
        new += &format!("{rule}>>> {}\n", file.action(folder));
        let sides = [file.old, file.new].map(|text| text.unwrap_or_default().split_inclusive('\n'));
        let [before, after] = sides.map(Vec::from_iter);
        let head = zip(&before, &after).take_while(|(a, b)| a == b).count();
        let tails = zip(before[head..].iter().rev(), after[head..].iter().rev());
        let tail = tails.take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT_LINES);
        for (text, lines) in [(&mut old, before), (&mut new, after)] {
            text.extend(
                lines[head.saturating_sub(CONTEXT_LINES)..lines.len() - tail].iter().copied(),
            );
            if !text.ends_with('\n') {
                *text += "\n\\ No newline at end of file\n";
            }
        }
    }
    Diff::new(folder.join("(all changes)"), new).old_text(old)
}

impl File<'_> {
    fn action(&self, folder: &Path) -> String {
        let own = name(self.path, folder);
        match (self.moved_from, self.old, self.new) {
            (Some(from), ..) => format!("Renames `{}` to `{own}`.", name(from, folder)),
            (_, _, None) => format!("Deletes `{own}`."),
            (_, None, _) => format!("Creates `{own}`."),
            _ => format!("Edits `{own}`."),
        }
    }
}

fn name(path: &Path, folder: &Path) -> String {
    harmless_line(&path.strip_prefix(folder).unwrap_or(path).to_string_lossy())
}
