//! An editor's open files, and its answers to `fs/read_text_file` and `fs/write_text_file`.
//!
//! The faults here are deliberate: each one is a real editor's.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Profile, RpcError};

pub(super) struct Buffers {
    profile: Profile,
    pub(super) open: HashMap<PathBuf, Buffer>,
    /// The folders that the editor has open. Zed serves no file outside them.
    pub(super) roots: Vec<PathBuf>,
    /// While set, the editor has not noticed changes on disk.
    pub(super) is_lagging: bool,
    /// While set, a read names its text, and a write from any other text is turned down.
    pub(super) gives_versions: bool,
    pub(super) format_on_save: Option<fn(&str) -> String>,
    pub(super) planned_typing: Vec<PlannedTyping>,
}

/// Typing that lands just before the editor serves a request of `method`.
pub(super) struct PlannedTyping {
    pub(super) method: String,
    pub(super) path: PathBuf,
    pub(super) edit: Box<dyn FnOnce(&mut String) + Send>,
}

/// Its texts have LF line ends, whatever the file has.
#[derive(Default)]
pub(super) struct Buffer {
    pub(super) text: String,
    saved: String,
    pub(super) uses_crlf: bool,
    pub(super) has_unreported_save: bool,
    pub(super) has_unreported_reload: bool,
    /// What Zed last served to the agent. A write does not refresh it.
    snapshot: Option<String>,
}

impl Buffers {
    pub(super) fn new(profile: Profile) -> Buffers {
        let (open, roots, planned_typing) = Default::default();
        Buffers {
            profile,
            open,
            roots,
            is_lagging: false,
            gives_versions: false,
            format_on_save: None,
            planned_typing,
        }
    }

    /// Opens the file if need be. A buffer with no unsaved text follows the disk.
    pub(super) fn buffer(&mut self, path: &Path) -> io::Result<&mut Buffer> {
        let is_kept = |buffer: &Buffer| self.is_lagging || buffer.text != buffer.saved;
        let on_disk =
            if self.open.get(path).is_some_and(is_kept) { None } else { Some(load(path)?) };
        let buffer = self.open.entry(path.to_owned()).or_default();
        if let Some(text) = on_disk {
            buffer.uses_crlf = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
            buffer.text = text.replace("\r\n", "\n");
            buffer.has_unreported_reload |= buffer.text != buffer.saved;
            buffer.saved = buffer.text.clone();
        }
        Ok(buffer)
    }

    pub(super) fn save(&mut self, path: &Path) -> io::Result<()> {
        let buffer = self.open.get_mut(path).ok_or_else(|| io::Error::other("it is not open"))?;
        if let Some(format) = self.format_on_save {
            buffer.text = format(&buffer.text);
        }
        store(path, &buffer.text.replace('\n', if buffer.uses_crlf { "\r\n" } else { "\n" }))?;
        buffer.saved = buffer.text.clone();
        buffer.has_unreported_save = true;
        Ok(())
    }

    pub(super) fn type_as_planned(&mut self, method: &str) {
        if let Some(index) = self.planned_typing.iter().position(|plan| plan.method == method) {
            let PlannedTyping { path, edit, .. } = self.planned_typing.remove(index);
            edit(&mut self.buffer(&path).expect("a text file").text);
        }
    }

    pub(super) fn read(&mut self, params: &Value) -> Result<Value, RpcError> {
        let path = self.served_path(params)?;
        let text = match self.profile {
            Profile::CodeCompanion => load(path)?.replace("\r\n", "\n"),
            Profile::JetBrains if !path.exists() && !self.open.contains_key(path) => {
                return Err(not_found(path));
            }
            _ => {
                let buffer = self.buffer(path)?;
                buffer.snapshot = Some(buffer.text.clone());
                buffer.text.clone()
            }
        };

        let number = |key: &str| params[key].as_u64().map(|number| number as usize);
        let skipped = number("line").unwrap_or(1).saturating_sub(1);
        if self.profile == Profile::Zed && skipped > text.matches('\n').count() {
            return Err(RpcError::new(-32602, "the first line is past the end of the file"));
        }
        let lines = text.split_inclusive('\n').skip(skipped);
        let mut content: String = lines.take(number("limit").unwrap_or(usize::MAX)).collect();
        if self.profile == Profile::CodeCompanion && number("limit").is_some() {
            content.truncate(content.strip_suffix('\n').unwrap_or(&content).len());
        }
        let mut response = json!({"content": content});
        if self.gives_versions {
            response["_meta"] = json!({"cowrite": {"version": text}});
        }
        Ok(response)
    }

    pub(super) fn write(&mut self, params: &Value) -> Result<Value, RpcError> {
        let path = self.served_path(params)?;
        let content = params["content"].as_str().unwrap_or_default();
        let profile = self.profile;
        if profile == Profile::CodeCompanion && !self.open.contains_key(path) {
            store(path, content)?;
            return Ok(Value::Null);
        }

        let version = params["_meta"]["cowrite"]["version"].as_str().unwrap_or_default();
        if self.gives_versions && self.buffer(path)?.text != version {
            return Ok(json!({"_meta": {"cowrite": {"moved": true}}}));
        }
        let content = content.replace("\r\n", "\n");
        let buffer = self.buffer(path)?;
        buffer.text = match (profile, &buffer.snapshot) {
            (Profile::Zed, Some(snapshot)) => merge(snapshot, &buffer.text, &content),
            // Neovim ends every line, also the empty one after a final newline.
            (Profile::CodeCompanion, _) => content + "\n",
            _ => content,
        };
        self.save(path)?;
        Ok(if profile == Profile::CodeCompanion { Value::Null } else { json!({}) })
    }

    fn served_path<'a>(&self, params: &'a Value) -> Result<&'a Path, RpcError> {
        let path = Path::new(params["path"].as_str().unwrap_or_default());
        if self.profile == Profile::Zed && !self.roots.iter().any(|root| path.starts_with(root)) {
            return Err(not_found(path));
        }
        Ok(path)
    }
}

fn not_found(path: &Path) -> RpcError {
    RpcError::new(-32002, format!("Resource not found: {}", path.display()))
}

/// A missing file is an empty one.
fn load(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        other => other,
    }
}

fn store(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

struct Edit<'a> {
    range: Range<usize>,
    text: &'a str,
}

/// Applies the agent's edits of `snapshot` to the live text, as Zed does: with no notion of a
/// conflict. An edit that both sides hold appears twice, and typing inside replaced text is lost.
pub(super) fn merge(snapshot: &str, live: &str, written: &str) -> String {
    let agents = edits(snapshot, written);
    let mut all = edits(snapshot, live);
    all.retain(|typed| {
        let swallows =
            |edit: &Edit| edit.range.start < typed.range.start && typed.range.end < edit.range.end;
        !agents.iter().any(swallows)
    });
    all.extend(agents);
    all.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let (mut merged, mut copied) = (String::new(), 0);
    for edit in all {
        merged += &snapshot[copied..edit.range.start.max(copied)];
        merged += edit.text;
        copied = copied.max(edit.range.end);
    }
    merged + &snapshot[copied..]
}

/// The runs of changed lines, each narrowed to the characters that differ.
fn edits<'a>(old: &str, new: &'a str) -> Vec<Edit<'a>> {
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    let bytes = |lines: &[&str], range: Range<usize>| {
        let offset = |line: usize| lines[..line].iter().map(|line| line.len()).sum::<usize>();
        offset(range.start)..offset(range.end)
    };
    let operations = capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
    let changes = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changes
        .map(|change| {
            let range = bytes(&old_lines, change.old_range());
            let new = &new[bytes(&new_lines, change.new_range())];
            let (inner, text) = difference(&old[range.clone()], new);
            Edit { range: range.start + inner.start..range.start + inner.end, text }
        })
        .collect()
}

/// The shortest range of `old`, with its replacement, that turns it into `new`.
pub(super) fn difference<'a>(old: &str, new: &'a str) -> (Range<usize>, &'a str) {
    let head = shared_bytes(old.chars(), new.chars());
    let tail = shared_bytes(old[head..].chars().rev(), new[head..].chars().rev());
    (head..old.len() - tail, &new[head..new.len() - tail])
}

fn shared_bytes(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).map(|(same, _)| same.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    struct Fixture {
        buffers: Buffers,
        path: PathBuf,
        _folder: TempDir,
    }

    impl Fixture {
        fn new(profile: Profile, on_disk: &str) -> Fixture {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("file");
            fs::write(&path, on_disk).unwrap();
            let mut buffers = Buffers::new(profile);
            buffers.roots.push(folder.path().to_owned());
            Fixture { buffers, path, _folder: folder }
        }

        fn type_at_start(&mut self, text: &str) {
            self.buffers.buffer(&self.path).unwrap().text.insert_str(0, text);
        }

        fn read(&mut self) -> Value {
            self.buffers.read(&json!({"path": self.path})).unwrap()["content"].take()
        }

        /// The write's result, and the file after it.
        fn write(&mut self, content: &str) -> (Value, String) {
            let result = self.buffers.write(&json!({"path": self.path, "content": content}));
            (result.unwrap(), fs::read_to_string(&self.path).unwrap())
        }
    }

    #[test]
    fn zed_merges_a_write_with_later_typing_and_saves_both() {
        let mut zed = Fixture::new(Profile::Zed, "a\r\nb\r\n");
        assert_eq!(zed.read(), "a\nb\n");
        zed.type_at_start("typed\n");
        assert_eq!(zed.write("a\nB\n"), (json!({}), "typed\r\na\r\nB\r\n".into()));
    }

    #[test]
    fn zed_doubles_an_edit_unless_the_agent_reads_between_writes() {
        for (reads_again, expected) in [(true, "a\nx\nb\ny\n"), (false, "a\nx\nx\nb\ny\n")] {
            let mut zed = Fixture::new(Profile::Zed, "a\nb\n");
            zed.read();
            zed.write("a\nx\nb\n");
            if reads_again {
                zed.read();
            }
            assert_eq!(zed.write("a\nx\nb\ny\n").1, expected);
        }
    }

    #[test]
    fn zed_serves_stale_text_while_it_lags() {
        let mut zed = Fixture::new(Profile::Zed, "old");
        zed.read();
        fs::write(&zed.path, "new").unwrap();
        zed.buffers.is_lagging = true;
        assert_eq!(zed.read(), "old");
        zed.buffers.is_lagging = false;
        assert_eq!(zed.read(), "new");
    }

    #[test]
    fn zed_reads_a_missing_file_as_empty_but_only_in_the_project() {
        let mut zed = Fixture::new(Profile::Zed, "");
        fs::remove_file(&zed.path).unwrap();
        assert_eq!(zed.read(), "");
        zed.buffers.roots.clear();
        assert_eq!(zed.buffers.read(&json!({"path": zed.path})).unwrap_err().code, -32002);
    }

    #[test]
    fn codecompanion_ignores_then_destroys_unsaved_text() {
        let mut nvim = Fixture::new(Profile::CodeCompanion, "a\n");
        nvim.type_at_start("typed\n");
        assert_eq!(nvim.read(), "a\n");
        assert_eq!(nvim.write("b\n"), (Value::Null, "b\n\n".into()));
    }
}
