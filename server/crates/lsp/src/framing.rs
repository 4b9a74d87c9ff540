//! LSP's base protocol: JSON bodies behind `Content-Length` headers.
//!
//! After a bad frame, reading resumes at the next `Content-Length`. A body that is bad only as
//! Unicode is repaired, since dropping a `didChange` would leave the document wrong for good.

use std::borrow::Cow;
use std::io;

use cowrite_protocol::surrogates::replace_lone_surrogates;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const MAX_BODY_BYTES: u64 = 64 << 20;
/// A repair can make a body six times as long.
const MAX_REPAIRED_BYTES: usize = 16 << 20;
/// Only the end of a line can be a header. Anything before it is the rest of a bad frame.
const MAX_HEADER_BYTES: usize = 1024;

#[derive(Debug, PartialEq)]
pub(crate) enum Frame {
    Json(Value),
    /// Says what was wrong.
    Unreadable(String),
}

/// Reads the next frame, or `None` at the end of the input.
pub(crate) async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Frame>> {
    let mut length = None;
    let mut in_headers = false;
    loop {
        let Some(line) = read_line_end(input).await? else { return Ok(None) };
        if let Some((_, value)) = line.to_ascii_lowercase().rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        }
        match line.trim() {
            "" if in_headers => break,
            "" => {}
            _ => in_headers = true,
        }
    }
    let Some(length) = length.filter(|length| *length <= MAX_BODY_BYTES) else {
        let problem = format!("a message needs a Content-Length of at most {MAX_BODY_BYTES}");
        return Ok(Some(Frame::Unreadable(problem)));
    };
    let mut body = Vec::new();
    if (input.take(length).read_to_end(&mut body).await? as u64) < length {
        return Ok(None);
    }
    let mut json = serde_json::from_slice(&body);
    if json.is_err() && body.len() <= MAX_REPAIRED_BYTES {
        json = serde_json::from_str(&replace_lone_surrogates(&replace_bad_bytes(&body)));
    }
    Ok(Some(match json {
        Ok(json) => Frame::Json(json),
        Err(error) => Frame::Unreadable(format!("the message is not JSON: {error}")),
    }))
}

pub(crate) async fn write(output: &mut (impl AsyncWrite + Unpin), body: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
    output.flush().await
}

/// Consumes a line of any length, and returns its last [`MAX_HEADER_BYTES`].
async fn read_line_end(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        if input.take(MAX_HEADER_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        line.drain(..line.len().saturating_sub(MAX_HEADER_BYTES));
    }
    Ok(Some(String::from_utf8_lossy(&line).into_owned()))
}

/// Neovim sends a buffer's invalid bytes as they are. Each becomes an escaped SUB (U+001A), which,
/// like the byte, is one unit wide in every position encoding.
fn replace_bad_bytes(body: &[u8]) -> String {
    body.utf8_chunks()
        .flat_map(|chunk| {
            [Cow::from(chunk.valid()), r"\u001a".repeat(chunk.invalid().len()).into()]
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The frames in `input`, with `None` for an unreadable one.
    async fn frames(mut input: &[u8]) -> Vec<Option<Value>> {
        let mut frames = Vec::new();
        while let Some(frame) = read(&mut input).await.unwrap() {
            frames.push(match frame {
                Frame::Json(json) => Some(json),
                Frame::Unreadable(_) => None,
            });
        }
        frames
    }

    fn framed(body: &[u8]) -> Vec<u8> {
        [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
    }

    #[tokio::test]
    async fn headers_may_vary_in_case_order_and_line_end() {
        let input = b"\r\ncontent-length:1\nContent-Type: x\n\n1Content-Type: x\r\nContent-Length: 1\r\n\r\n2";
        assert_eq!(frames(input).await, [Some(json!(1)), Some(json!(2))]);
    }

    #[tokio::test]
    async fn reading_resumes_after_a_bad_frame() {
        let long_body = format!("Content-Length: 999999999999\r\n\r\n{}", "x".repeat(5_110));
        for bad in [
            "Content-Length: 0\r\n\r\n",
            "Content-Length: 3\r\n\r\n{\"too\":\"short\"}",
            "Content-Length: many\r\n\r\n{}",
            "Content-Type: text\r\n\r\n{}",
            &long_body,
        ] {
            let input = [bad.as_bytes(), &framed(b"7")].concat();
            assert_eq!(frames(&input).await, [None, Some(json!(7))], "{bad:?}");
        }
    }

    #[tokio::test]
    async fn a_cut_frame_is_the_end_of_input() {
        assert_eq!(frames(b"Content-Length: 5\r\n\r\n12").await, []);
    }

    #[tokio::test]
    async fn broken_unicode_keeps_its_width() {
        assert_eq!(
            frames(&framed(b"\"caf\xe9 \xf0\x9f!\"")).await,
            [Some(json!("caf\x1a \x1a\x1a!"))]
        );
        let halves = framed(r#""é \ud83d \ude00 \ud83d\ude00 \\ud83d""#.as_bytes());
        assert_eq!(frames(&halves).await, [Some(json!("é \u{fffd} \u{fffd} 😀 \\ud83d"))]);
    }
}
