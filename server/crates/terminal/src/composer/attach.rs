//! Finds the `@files` and the paths of images in a message.
//!
//! A word that names no file stays a word: `@property` is ordinary text. A mention is only a link,
//! which the agent follows under its own rules. An image is read here.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cowrite_agent::{MAX_IMAGE_BYTES, PromptBlock, image_type};
use url::Url;

const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
const PUNCTUATION: [char; 9] = ['.', ',', ';', ':', '!', '?', ')', '"', '\''];

pub(crate) fn blocks(text: &str, cwd: &Path) -> Result<Vec<PromptBlock>, String> {
    let (mut blocks, mut images, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    let mut taken = 0;
    for Word { range, is_mention, name } in words(text) {
        let (file, lines) = split_lines(&name);
        let path = locate(file, cwd);
        if is_image(&path) && path.is_file() {
            if !seen.contains(&path) {
                match image(&path) {
                    Ok(image) => images.push(image),
                    Err(why) if is_mention || Path::new(file).is_absolute() => {
                        return Err(format!("{file} cannot be attached: {why}."));
                    }
                    // "Shrink logo.png" only speaks of it.
                    Err(_) => {}
                }
                seen.push(path);
            }
        } else if is_mention
            && !file.is_empty()
            && path.exists()
            && let Ok(mut uri) = Url::from_file_path(&path)
        {
            uri.set_fragment(lines.map(|lines| format!("L{lines}")).as_deref());
            blocks.extend(text_block(&text[taken..range.start]));
            blocks.push(PromptBlock::Link { uri: uri.into(), name: file.into() });
            taken = range.end;
        }
    }
    blocks.extend(text_block(&text[taken..]));
    // The agent takes any block that opens with a slash for a command, and its rest for the argument.
    let opens_with_slash = |block: &PromptBlock| matches!(block, PromptBlock::Text(piece) if piece.trim_start().starts_with('/'));
    if blocks.iter().any(opens_with_slash) {
        blocks.retain(|block| !matches!(block, PromptBlock::Text(_)));
        blocks.insert(0, PromptBlock::Text(text.into()));
    }
    blocks.extend(images);
    Ok(blocks)
}

fn text_block(text: &str) -> Option<PromptBlock> {
    (!text.is_empty()).then(|| PromptBlock::Text(text.into()))
}

struct Word {
    range: Range<usize>,
    is_mention: bool,
    /// Without its `@`, quotes, escapes and the sentence's punctuation.
    name: String,
}

fn words(text: &str) -> impl Iterator<Item = Word> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(|one: char| !one.is_whitespace() && one != '(')?;
        let is_mention = text[start..].starts_with('@');
        let name_start = start + usize::from(is_mention);
        let rest = &text[name_start..];
        let (name, length, skipped) = quoted(rest, is_mention).unwrap_or_else(|| bare(rest));
        end = name_start + length + skipped;
        Some(Word { range: start..name_start + length, is_mention, name })
    })
}

/// A name, its length as typed, and the length of the punctuation after it.
type Spelling = (String, usize, usize);

/// Other quotes are prose, which may have mentions inside.
fn quoted(text: &str, is_mention: bool) -> Option<Spelling> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let length = text[1..].find([quote, '\n'])?;
    let name = &text[1..=length];
    let is_path = is_mention || is_image(Path::new(name));
    (is_path && text[1 + length..].starts_with(quote)).then(|| (name.into(), length + 2, 0))
}

/// A terminal puts a backslash before each space or bracket of a file that is dropped on it.
fn bare(text: &str) -> Spelling {
    let mut escaped = false;
    let end = text.find(|one: char| {
        let ends = one.is_whitespace() && !(escaped && one == ' ');
        escaped = one == '\\';
        ends
    });
    let whole = &text[..end.unwrap_or(text.len())];
    let word = whole.trim_end_matches(PUNCTUATION);
    let name = if cfg!(windows) { word.into() } else { word.replace('\\', "") };
    (name, word.len(), whole.len() - word.len())
}

/// Takes the lines off `a.py:3` or `a.py:3-5`.
fn split_lines(name: &str) -> (&str, Option<&str>) {
    let is_range = |lines: &str| lines.splitn(2, '-').all(|line| line.parse::<usize>().is_ok());
    match name.rsplit_once(':') {
        Some((file, lines)) if is_range(lines) => (file, Some(lines)),
        _ => (name, None),
    }
}

fn locate(name: &str, cwd: &Path) -> PathBuf {
    let in_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| cwd.join(name))
}

fn is_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn image(path: &Path) -> Result<PromptBlock, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_IMAGE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_IMAGE_BYTES {
        return Err(format!(
            "it is over {} MB. Crop it or scale it down",
            MAX_IMAGE_BYTES as f64 / 1e6
        ));
    }
    let media_type =
        image_type(&bytes).ok_or("it is not a PNG, JPEG, GIF or WebP image. Convert it to one")?;
    Ok(PromptBlock::Image { media_type: media_type.into(), base64: STANDARD.encode(bytes) })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn words_lose_their_quotes_escapes_and_punctuation() {
        let text = r#"(@a.py), @"b c" 'd e.png' f\ \(1\).png "see @g" ... @ @"" é"#;
        let names: Vec<_> = words(text).map(|word| word.name).collect();
        assert_eq!(names, ["a.py", "b c", "d e.png", "f (1).png", "\"see", "g", "", "", "", "é"]);
    }
}
