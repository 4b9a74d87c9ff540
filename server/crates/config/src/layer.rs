//! One settings file. Each is checked alone, so that a message can name its file and line.
//!
//! Messages never quote a line of the file, which could hold a misplaced key.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_path_to_error::Segment;
use toml_edit::de::Deserializer;
use toml_edit::{Document, DocumentMut, Item};

use crate::{ConfigError, Settings};

const MAX_BYTES: u64 = 1 << 20;

pub(crate) struct Layer {
    path: PathBuf,
    document: Document<String>,
}

impl Layer {
    /// `None` if there is no such file.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, ConfigError> {
        read_text(path)?.map(|text| Self::parse(path, text)).transpose()
    }

    pub(crate) fn parse(path: &Path, text: String) -> Result<Self, ConfigError> {
        let document = Document::parse(text.clone()).map_err(|error| ConfigError::Invalid {
            path: path.to_owned(),
            line: line_of(&text, error.span()),
            problem: error.message().trim().to_owned(),
        })?;
        Ok(Self { path: path.to_owned(), document })
    }

    pub(crate) fn editable(&self) -> DocumentMut {
        self.document.clone().into_mut()
    }

    /// The very bytes that were parsed.
    pub(crate) fn text(&self) -> &str {
        self.document.raw()
    }

    /// The keys that the file sets in a section.
    pub(crate) fn keys(&self, section: &str) -> Vec<String> {
        let table = self.document.as_item().get(section).and_then(|item| item.as_table_like());
        table.into_iter().flat_map(|table| table.iter()).map(|(key, _)| key.to_owned()).collect()
    }

    /// The keys and sections at the top of the file.
    pub(crate) fn sections(&self) -> impl Iterator<Item = &str> {
        self.document.as_table().iter().map(|(key, _)| key)
    }

    /// What this file says, with a warning for each key that means nothing.
    pub(crate) fn settings(&self) -> Result<Settings, ConfigError> {
        let mut warnings = Vec::new();
        let mut on_unknown = |key: serde_ignored::Path<'_>| {
            warnings.push(self.warning(&key.to_string(), "is not a setting, and is ignored"));
        };
        let input = Deserializer::from(self.document.clone());
        let input = serde_ignored::Deserializer::new(input, &mut on_unknown);
        let settings: Settings =
            serde_path_to_error::deserialize(input).map_err(|error| ConfigError::Invalid {
                path: self.path.clone(),
                line: line_of(self.document.raw(), error.inner().span()),
                problem: problem(&error),
            })?;
        Ok(Settings { warnings, ..settings })
    }

    /// Fails unless this file loads, or mends some of the `old` one's bad values and adds none.
    pub(crate) fn check_against(&self, old: Option<&Self>) -> Result<(), ConfigError> {
        let Err(first) = self.settings() else { return Ok(()) };
        let (before, mut after) = (old.map(Self::problems).unwrap_or_default(), self.problems());
        match after.iter().position(|problem| !before.contains(problem)) {
            None if after.len() < before.len() => Ok(()),
            None | Some(0) => Err(first),
            Some(added) => Err(ConfigError::Refused(after.swap_remove(added))),
        }
    }

    /// Reading stops at a bad value, so each is taken out to find the next.
    fn problems(&self) -> Vec<String> {
        let (mut rest, mut problems) = (self.editable(), Vec::new());
        while let Err(error) =
            serde_path_to_error::deserialize::<_, Settings>(Deserializer::from(rest.clone()))
        {
            problems.push(problem(&error));
            if take_out(&mut rest, error.path()).is_none() {
                break;
            }
        }
        problems
    }

    /// A remark on a dotted key, with its place in the file.
    pub(crate) fn warning(&self, key: &str, remark: &str) -> String {
        let mut item = self.document.as_item();
        let mut span = None;
        for segment in key.split('.') {
            let entry = item.as_table_like().and_then(|table| table.get_key_value(segment));
            let Some((name, value)) = entry else { break };
            span = name.span().or(span);
            item = value;
        }
        // A project chooses its keys, and this is printed to a terminal.
        let key = key.escape_debug();
        format!("{}:{}: `{key}` {remark}.", self.path.display(), line_of(self.document.raw(), span))
    }
}

/// `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>, ConfigError> {
    let text = match std::fs::metadata(path) {
        // A project can link its file to a device or a pipe, whose reading never ends.
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("not a regular file")),
        Ok(metadata) if metadata.len() > MAX_BYTES => Err(io::Error::other("larger than 1 MiB")),
        Ok(_) => std::fs::read_to_string(path),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => Err(error),
    };
    text.map(Some).map_err(|cause| ConfigError::Unreadable { path: path.to_owned(), cause })
}

fn problem(error: &serde_path_to_error::Error<toml_edit::de::Error>) -> String {
    format!("`{}`: {}", error.path(), error.inner().message().trim())
}

/// Removes the value at `path`, or the whole list that it is in.
fn take_out(document: &mut DocumentMut, path: &serde_path_to_error::Path) -> Option<Item> {
    let keys = path.iter().map_while(|segment| match segment {
        Segment::Map { key } => Some(key),
        _ => None,
    });
    let mut keys: Vec<_> = keys.collect();
    let (last, mut item) = (keys.pop()?, document.as_item_mut());
    for key in keys {
        item = item.as_table_like_mut()?.get_mut(key)?;
    }
    item.as_table_like_mut()?.remove(last)
}

fn line_of(text: &str, span: Option<Range<usize>>) -> usize {
    let offset = span.map_or(0, |span| span.start);
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
