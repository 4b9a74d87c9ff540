//! `read_file`: a window of numbered lines from the live text, or an image.

use std::borrow::Cow;
use std::fmt::Write;
use std::num::NonZeroUsize;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use cowrite_agent::{
    CallSummary, MAX_IMAGE_BYTES, Part, Prepared, Tool, ToolContext, ToolError, ToolKind,
    ToolOutput, ToolSpec, image_type, parse_arguments,
};
use cowrite_secrets::redact;
use cowrite_workspace::{FileError, FileProblem, LineEnds, Project};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::{file_call, spec};

const DEFAULT_LINES: usize = 2_000;
const MAX_BYTES: usize = 40_000;
const MAX_LINE_BYTES: usize = 2_000;

pub(crate) struct ReadFile;

#[derive(Deserialize)]
struct Arguments {
    path: String,
    offset: Option<usize>,
    limit: Option<NonZeroUsize>,
}

#[async_trait]
impl Tool for ReadFile {
    fn spec(&self) -> ToolSpec {
        spec(
            "read_file",
            "Read a text file as the user sees it, unsaved edits included, or an image. \
             Each line starts with its number and a tab, which are not part of the file.",
            json!({
                "path": {"type": "string"},
                "offset": {"type": "integer", "description": "First line, from 1"},
                "limit": {"type": "integer", "description": "Number of lines"},
            }),
            &["path"],
        )
    }

    fn is_independent(&self, _: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        file_call(ToolKind::Read, "Read", arguments, project)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { path, offset, limit } = parse_arguments(arguments)?;
        let path = context.readable(&path).await?;
        let live = match context.workspace().read(&path).await {
            Err(error @ FileError { problem: FileProblem::Binary, .. }) => {
                let bytes = context.workspace().read_bytes(&path, MAX_IMAGE_BYTES).await?;
                let media_type = image_type(&bytes).ok_or(error)?.into();
                let image = Part::Image { media_type, base64: BASE64_STANDARD.encode(bytes) };
                let parts = vec![Part::text(format!("The image {path}:")), image];
                return Ok(Prepared::done(ToolOutput { parts }));
            }
            other => other?,
        };
        let limit = limit.map_or(DEFAULT_LINES, NonZeroUsize::get);
        let mut text =
            window(&LineEnds::Lf.convert(&live.text), offset.unwrap_or(1).max(1), limit)?;
        context.note_seen(&path, &live.text);
        if let Some(doubt) = live.doubt() {
            let _ = writeln!(text, "[{path} {doubt}]");
        } else if live.is_unsaved {
            text += "[This includes unsaved edits, which commands don't see.]\n";
        }
        Ok(Prepared::done(ToolOutput::text(text)))
    }
}

fn window(text: &str, first: usize, limit: usize) -> Result<String, ToolError> {
    let total = text.lines().count();
    if total == 0 {
        return Ok("[The file is empty.]\n".into());
    }
    if first > total {
        return Err(ToolError::new(format!("Offset {first} is past the last line, {total}.")));
    }
    let (mut window, mut last) = (String::new(), first);
    for (number, line) in (1..).zip(text.lines()).skip(first - 1).take(limit) {
        if window.len() > MAX_BYTES {
            break;
        }
        let mut line = Cow::from(line);
        if line.len() > MAX_LINE_BYTES {
            // Before the cut, since half a key would not be recognised later.
            line = redact::text(&line).into_owned().into();
        }
        let _ = match line.split_at(line.floor_char_boundary(MAX_LINE_BYTES)) {
            (line, "") => writeln!(window, "{number}\t{line}"),
            (start, rest) => writeln!(window, "{number}\t{start}[… {} more bytes]", rest.len()),
        };
        last = number;
    }
    if last < total {
        let next = last + 1;
        let _ = writeln!(window, "[Lines {first}-{last} of {total}. Continue with offset {next}.]");
    }
    Ok(window)
}
