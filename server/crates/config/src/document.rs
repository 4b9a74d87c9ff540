//! Markdown files with front matter, as people save them: commands, profiles and the like.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::layer::read_text;

/// More files than this in one folder are a mistake, such as a link to a whole project.
const MOST_FILES: usize = 1_000;
/// Front matter is parsed each time that commands are listed.
const MOST_HEAD_BYTES: usize = 64 << 10;
/// Fields in which a `#` is meant as text, as in "issue #12". In any other it starts a comment.
const PROSE: [&str; 2] = ["description", "argument-hint"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub fields: Map<String, Value>,
    pub body: String,
}

impl Document {
    /// The error is a sentence that names the file.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = read_text(path).map_err(|error| error.to_string())?;
        let parsed = text.map_or(Err("there is no such file".into()), |text| Self::parse(&text));
        parsed.map_err(|problem| format!("Cannot use {}: {problem}.", path.display()))
    }

    /// The front matter is optional.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut lines = text.trim_start().split_inclusive('\n');
        if lines.next().is_none_or(|first| first.trim_end() != "---") {
            return Ok(Self { fields: Map::new(), body: text.trim().into() });
        }
        let lines: Vec<_> = lines.collect();
        let end = (lines.iter().position(|line| line.trim_end() == "---"))
            .ok_or("its front matter has no closing `---`")?;
        let (head, body) = (&lines[..end], lines[end + 1..].concat());
        if head.iter().map(|line| line.len()).sum::<usize>() > MOST_HEAD_BYTES {
            return Err(format!("its front matter is over {} KiB", MOST_HEAD_BYTES >> 10));
        }
        let is_misread = |entry: &str| is_prose_with_hash(entry) || yaml(entry).is_err();
        let fields = yaml(&quoted(head, is_prose_with_hash))
            .or_else(|problem| yaml(&quoted(head, is_misread)).or(Err(problem)))?;
        Ok(Self { fields, body: body.trim().into() })
    }

    /// A field as it was meant, though YAML may have taken it for a number or a list.
    pub fn text(&self, key: &str) -> Option<String> {
        Some(plain(self.fields.get(key)?)).filter(|text| !text.is_empty())
    }

    /// A field that is a list, or a text with commas.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        let items: Vec<_> = match self.fields.get(key)? {
            Value::Null => return None,
            Value::Array(items) => items.iter().map(plain).collect(),
            other => plain(other).split(',').map(|item| item.trim().to_owned()).collect(),
        };
        Some(items.into_iter().filter(|item| !item.is_empty()).collect())
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn yaml(text: &str) -> Result<Map<String, Value>, String> {
    if text.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with('#')) {
        return Ok(Map::new());
    }
    serde_saphyr::from_str(text).map_err(|error| {
        let error = error.to_string();
        format!("its front matter is not YAML ({})", error.lines().next().unwrap_or_default())
    })
}

fn is_prose_with_hash(entry: &str) -> bool {
    entry.split_once(':').is_some_and(|(key, value)| {
        let is_plain = !value.trim_start().starts_with(['"', '\'', '>', '|']);
        PROSE.contains(&key) && is_plain && value.contains('#')
    })
}

/// Quotes the value of each top-level entry that YAML would misread, most often for a colon in it.
fn quoted(lines: &[&str], is_misread: impl Fn(&str) -> bool) -> String {
    let entries = lines.chunk_by(|_, next| next.starts_with([' ', '\t', '-', '\n']));
    let quote = |entry: &[&str]| {
        let text = entry.concat();
        match text.split_once(':') {
            Some((key, value)) if is_misread(&text) => {
                let value = value.split_whitespace().collect::<Vec<_>>().join(" ");
                format!("{key}: {}\n", Value::from(value))
            }
            _ => text,
        }
    };
    entries.map(quote).collect()
}

/// Every `NAME.md` of these folders by name, and a sentence for each that is broken. Of two with
/// one name, the earlier folder's is kept. It blocks.
pub fn documents(folders: &[PathBuf]) -> (Vec<(String, PathBuf, Document)>, Vec<String>) {
    let (mut found, mut problems) = (Vec::<(String, _, _)>::new(), Vec::new());
    for entries in folders.iter().filter_map(|folder| std::fs::read_dir(folder).ok()) {
        let mut paths: Vec<_> = entries.flatten().take(MOST_FILES).map(|one| one.path()).collect();
        paths.sort();
        for path in paths {
            let is_markdown = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"));
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if !is_markdown || name.starts_with('.') || found.iter().any(|one| one.0 == name) {
                continue;
            }
            match Document::read(&path) {
                Ok(document) => found.push((name, path, document)),
                Err(problem) => problems.push(problem),
            }
        }
    }
    (found, problems)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_is_read_as_people_write_it() {
        for (head, description) in [
            ("description: Use when: it fails\n", "Use when: it fails"),
            ("description: Use when: it\n  fails\nother:\n- a\n", "Use when: it fails"),
            ("description: >\n  Two\n  lines\nhint: [a] [b]\n", "Two lines"),
            ("# note\ndescription: 'It''s quoted'\n", "It's quoted"),
            ("description: [file]\n", "[file]"),
        ] {
            let text = format!("\u{feff}---\n{head}--- \nBody\n---\n").replace('\n', "\r\n");
            let document = Document::parse(&text).unwrap();
            assert_eq!(document.text("description").unwrap(), description);
            assert_eq!(document.body, "Body\n---");
        }
    }

    #[test]
    fn front_matter_is_optional_but_must_be_closed() {
        assert_eq!(Document::parse("Only text\n").unwrap().body, "Only text");
        assert_eq!(Document::parse("---\n---\nText").unwrap().body, "Text");
        assert!(Document::parse("---\nname: x\nText").unwrap_err().contains("no closing"));
        assert!(Document::parse("---\njust words\n---\n").unwrap_err().contains("not YAML"));
    }
}
