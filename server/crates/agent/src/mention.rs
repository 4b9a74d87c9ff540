//! Turns a prompt into what the model reads, looking up the files that it mentions.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use cowrite_providers::Part;
use url::Url;

use crate::desk::Desk;
use crate::effect::Effect;
use crate::policy::Verdict;
use crate::prompt::PromptBlock;
use crate::session::Shared;

/// Of one linked file. The model can read the rest itself.
const MAX_LINKED_BYTES: usize = 48 * 1024;

#[derive(Default)]
pub(crate) struct Expanded {
    pub(crate) parts: Vec<Part>,
    /// Mentions that could not be followed, for the user.
    pub(crate) problems: Vec<String>,
}

/// Keeps the user's sentence whole, with each mention by name, and puts the contents after it.
pub(crate) async fn expand(blocks: &[PromptBlock], desk: &Desk) -> Expanded {
    let session = &*desk.session;
    let mut sentence = String::new();
    let mut expanded = Expanded::default();
    let mut after_text = false;
    for block in blocks {
        match block {
            PromptBlock::Text(text) => {
                sentence.push_str(if after_text { "\n" } else { "" });
                sentence.push_str(text);
            }
            PromptBlock::Image { media_type, base64 } => {
                let (media_type, base64) = (media_type.clone(), base64.clone());
                expanded.parts.push(Part::Image { media_type, base64 });
            }
            PromptBlock::Attachment { uri, text } => {
                let label = label(uri, session);
                name_in(&mut sentence, &label);
                expanded.parts.push(attachment(&label, text));
                if let Some(FileUri { path, lines: None, .. }) = FileUri::parse(uri)
                    && let Ok(path) = session.workspace.project().resolve(&path.to_string_lossy())
                {
                    session.recorder.note_seen(&path, text);
                }
            }
            PromptBlock::Link { uri, name } => {
                let label = label(uri, session);
                name_in(&mut sentence, &label);
                match follow(uri, session).await {
                    Ok(text) => expanded.parts.extend(text.map(|text| attachment(&label, &text))),
                    Err(why) => {
                        expanded
                            .parts
                            .push(Part::text(format!("({label} is not attached. {why})")));
                        expanded.problems.push(format!("`{name}` is not attached. {why}"));
                    }
                }
            }
        }
        after_text = block.text().is_some();
    }
    if !sentence.trim().is_empty() {
        expanded.parts.insert(0, Part::text(sentence));
    }
    expanded.parts.extend(advice(blocks, desk).await);
    expanded
}

async fn advice(blocks: &[PromptBlock], desk: &Desk) -> Vec<Part> {
    let mut words: Vec<_> = blocks.iter().filter_map(PromptBlock::text).map(String::from).collect();
    let mut files = Vec::new();
    for block in blocks {
        let (PromptBlock::Attachment { uri, .. } | PromptBlock::Link { uri, .. }) = block else {
            continue;
        };
        match FileUri::parse(uri) {
            Some(FileUri { symbol: Some(symbol), .. }) => words.push(format!("`{symbol}`")),
            Some(FileUri { path, .. }) => {
                files.extend(desk.workspace().project().resolve(&path.to_string_lossy()))
            }
            None => {}
        }
    }
    let words = words.join(" ");
    let advice = desk.consult(|advisor| advisor.on_prompt(&words, &files, desk)).await;
    advice.into_iter().map(Part::text).collect()
}

fn name_in(sentence: &mut String, label: &str) {
    let spaced = sentence.chars().next_back().is_none_or(char::is_whitespace);
    let _ = write!(sentence, "{}@{label}", if spaced { "" } else { " " });
}

fn attachment(label: &str, text: &str) -> Part {
    Part::text(format!("<attachment name=\"{label}\">\n{}\n</attachment>", text.trim_end()))
}

/// The text behind a link. `None` means that its name is all the model needs.
async fn follow(uri: &str, session: &Shared) -> Result<Option<String>, String> {
    let Some(FileUri { path, lines, .. }) = FileUri::parse(uri) else {
        let is_web = Url::parse(uri).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        return if is_web {
            Ok(None)
        } else {
            Err(format!("Cowrite cannot open {uri}: paste its text."))
        };
    };
    let project = session.workspace.project();
    let path = project.resolve(&path.to_string_lossy()).map_err(|error| error.to_string())?;
    match session.judge(&Effect::Read(path.clone())) {
        Verdict::Run => {}
        Verdict::Ask(_) => {
            return Err("It is outside the project or may hold secrets, so reading it asks.".into());
        }
        Verdict::Refuse(_) => return Err("Chat mode reads no files.".into()),
    }
    if path.resolved().is_dir() {
        return Ok(None);
    }
    let live = session.workspace.read(&path).await.map_err(|error| error.to_string())?;
    session.recorder.note_seen(&path, &live.text);
    excerpt(&live.text, lines).map(Some)
}

fn excerpt(text: &str, lines: Option<RangeInclusive<usize>>) -> Result<String, String> {
    let wanted = lines.clone().unwrap_or(1..=usize::MAX);
    let mut excerpt = String::new();
    for (number, line) in (1..).zip(text.split_inclusive('\n')).filter(|(n, _)| wanted.contains(n))
    {
        if excerpt.len() + line.len() > MAX_LINKED_BYTES {
            let _ = write!(excerpt, "[Cut here. Use read_file with offset {number} for the rest.]");
            break;
        }
        excerpt.push_str(line);
    }
    if excerpt.is_empty() && lines.is_some() {
        return Err(format!("The file has only {} lines.", text.lines().count()));
    }
    Ok(excerpt)
}

/// How the model should refer to a mention: as tools take paths, with its lines.
pub(crate) fn label(uri: &str, session: &Shared) -> String {
    let Some(FileUri { path, lines, .. }) = FileUri::parse(uri) else { return uri.to_owned() };
    let path = path.strip_prefix(session.workspace.project().cwd()).unwrap_or(&path).display();
    match lines {
        Some(lines) => format!("{path}:{}-{}", lines.start(), lines.end()),
        None => path.to_string(),
    }
}

pub(crate) fn short_name(uri: &str) -> String {
    FileUri::parse(uri)
        .and_then(|file| Some(file.path.file_name()?.to_string_lossy().into_owned()))
        .unwrap_or_else(|| uri.to_owned())
}

#[derive(Debug, PartialEq, Eq)]
struct FileUri {
    path: PathBuf,
    lines: Option<RangeInclusive<usize>>,
    symbol: Option<String>,
}

impl FileUri {
    fn parse(uri: &str) -> Option<Self> {
        let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
        let symbol =
            url.query_pairs().find(|(key, _)| key == "symbol").map(|(_, name)| name.into());
        Some(Self {
            path: url.to_file_path().ok()?,
            lines: url.fragment().and_then(line_range),
            symbol,
        })
    }
}

/// Editors spell a range `L3:5`, `L3-5` or `L3-L5`, and one line `L3`.
fn line_range(fragment: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = fragment.split_once([':', '-']).unwrap_or((fragment, fragment));
    let number = |text: &str| text.trim_start_matches('L').parse::<usize>().ok();
    let (first, last) = (number(first)?.max(1), number(last)?.max(1));
    Some(first.min(last)..=first.max(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ranges_in_each_editors_spelling() {
        for fragment in ["L3:5", "L3-5", "L3-L5", "L5:3"] {
            assert_eq!(line_range(fragment), Some(3..=5), "{fragment}");
        }
        assert_eq!(line_range("L3"), Some(3..=3));
        assert_eq!(line_range("install"), None);
    }

    #[test]
    fn an_excerpt_is_bounded_and_says_how_to_go_on() {
        let line = format!("{}\n", "x".repeat(1023));
        let cut = excerpt(&line.repeat(100), None).unwrap();
        assert_eq!(cut, line.repeat(48) + "[Cut here. Use read_file with offset 49 for the rest.]");
        assert_eq!(excerpt("a\nb\nc", Some(2..=9)).unwrap(), "b\nc");
        assert_eq!(excerpt("a\n", Some(2..=9)).unwrap_err(), "The file has only 1 lines.");
    }
}
