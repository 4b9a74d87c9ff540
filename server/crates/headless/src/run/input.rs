//! The prompt, put together from the argument, stdin and attached files.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cowrite_agent::{MAX_IMAGE_BYTES, PromptBlock, image_type};
use cowrite_workspace::decode_text;
use cowrite_workspace::link::{Link, Lookup};
use tokio::io::{AsyncRead, AsyncReadExt};
use url::Url;

use crate::failure::Failure;
use crate::streams::progress;

/// Of stdin, and of each file. No provider takes a larger image, and no window a longer text.
const MAX_BYTES: u64 = MAX_IMAGE_BYTES;
const STDIN_HINT_AFTER: Duration = Duration::from_secs(3);
const STDIN: &str = "stdin";

pub struct Input {
    pub prompt: Option<String>,
    pub files: Vec<PathBuf>,
}

impl Input {
    pub(super) async fn blocks(self, link: &Link) -> Result<Vec<PromptBlock>, Failure> {
        let prompt = self.prompt.filter(|prompt| !matches!(prompt.trim(), "" | "-"));
        // Beside a prompt, piped text is material, and so never a slash command.
        let mut blocks = match (prompt, piped().await?) {
            (Some(prompt), piped) => [PromptBlock::Text(prompt)].into_iter().chain(piped).collect(),
            (None, Some(PromptBlock::Attachment { text, .. })) => vec![PromptBlock::Text(text)],
            (None, _) => {
                return Err(Failure::usage(
                    "There is no prompt. Give one as in `cowrite run \"Explain main.py\"`, or pipe \
                     it in.",
                ));
            }
        };
        for path in &self.files {
            let block = attach(path, link).await.map_err(|error| {
                Failure::usage(format!("Cannot attach {}: {error}.", path.display()))
            })?;
            blocks.push(block);
        }
        Ok(blocks)
    }
}

async fn piped() -> Result<Option<PromptBlock>, Failure> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let mut reading = pin!(read(tokio::io::stdin(), STDIN.into()));
    let block = match tokio::time::timeout(STDIN_HINT_AFTER, &mut reading).await {
        Ok(block) => block,
        Err(_) => {
            progress("Waiting for stdin to end. If nothing is piped in, add `< /dev/null`.");
            reading.await
        }
    };
    match block.map_err(|error| Failure::usage(format!("Cannot use stdin: {error}.")))? {
        PromptBlock::Attachment { text, .. } if text.trim().is_empty() => Ok(None),
        block => Ok(Some(block)),
    }
}

async fn attach(path: &Path, link: &Link) -> io::Result<PromptBlock> {
    // A shell's `<(command)` has no real path, and nor has a buffer that was never saved.
    let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let uri = Url::from_file_path(&real).map_or_else(|()| real.display().to_string(), String::from);
    match link.buffer(&real).await {
        Lookup::Unsaved(buffer) => Ok(PromptBlock::Attachment { uri, text: buffer.text }),
        _ => read(tokio::fs::File::open(path).await?, uri).await,
    }
}

async fn read(source: impl AsyncRead + Unpin, uri: String) -> io::Result<PromptBlock> {
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes).await? as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("it is over {MAX_BYTES} bytes. Give a part of it")));
    }
    if let Some(media_type) = image_type(&bytes) {
        let base64 = BASE64_STANDARD.encode(&bytes);
        return Ok(PromptBlock::Image { media_type: media_type.into(), base64 });
    }
    let text = damaged_utf8(&bytes).or_else(|| decode_text(&bytes));
    text.map(|text| PromptBlock::Attachment { uri, text })
        .ok_or_else(|| io::Error::other("it is binary. Give text, or PNG, JPEG, GIF or WebP"))
}

/// A diff can mix encodings, and `head -c` cuts a character in two. Neither may garble the rest.
fn damaged_utf8(bytes: &[u8]) -> Option<String> {
    let strays = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    let sound = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let is_damaged = (1..=sound.filter(|one| !one.is_ascii()).count()).contains(&strays);
    (is_damaged && !bytes.contains(&0)).then(|| String::from_utf8_lossy(bytes).into())
}
