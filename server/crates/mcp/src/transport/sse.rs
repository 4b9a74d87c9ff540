//! The older HTTP transport, which rmcp no longer has: one stream of events brings every message,
//! and its first event says where to post ours.

use std::io::{self, Cursor};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{RequestBuilder, Response, StatusCode};
use sse_stream::{Error as SseError, Sse, SseStream};

use super::http::{Endpoint, unreachable};
use super::pipe::{Pipe, pipe};
use super::{LARGEST_MESSAGE, Link, TOO_LARGE, Trouble};
use crate::oauth::Bearer;

const CLOSED: &str = "it closed the connection";

pub(crate) async fn sse(endpoint: &Endpoint, link: &Arc<Link>) -> Result<Pipe, Trouble> {
    let Endpoint { url, client, bearer } = endpoint.clone();
    let response =
        send(&bearer, link, || client.get(url.clone()).header(ACCEPT, "text/event-stream")).await?;
    let mut events = Box::pin(events(response));
    let address = loop {
        let event = events.next().await.ok_or_else(|| Trouble::new(CLOSED))??;
        if event.event.as_deref() == Some("endpoint") {
            break url.join(event.data.unwrap_or_default().trim());
        }
    };
    let address = (address.ok().filter(|address| address.origin() == url.origin()))
        .ok_or_else(|| Trouble::new("it asks for messages at another origin than its `url`"))?;

    let (pipe, inlet, mut outlet) = pipe();
    let shared = Arc::clone(link);
    link.spawn(async move {
        let receive = async {
            while let Some(event) = events.next().await {
                let event = event?;
                if let (None | Some("message"), Some(data)) = (event.event.as_deref(), &event.data)
                {
                    inlet.take(data.as_bytes(), &shared).await;
                }
            }
            Ok(())
        };
        // One at a time, which keeps their order.
        let post = async {
            while let Some(text) = outlet.recv().await {
                let request =
                    || client.post(address.clone()).header(CONTENT_TYPE, "application/json");
                send(&bearer, &shared, || request().body(text.clone())).await?;
            }
            Ok(())
        };
        let ending: Result<(), Trouble> = tokio::select! {
            ending = receive => ending,
            ending = post => ending,
        };
        shared.lose(ending.err().unwrap_or_else(|| Trouble::new(CLOSED)));
    });
    Ok(pipe)
}

async fn send(
    bearer: &Bearer,
    link: &Link,
    request: impl Fn() -> RequestBuilder,
) -> Result<Response, Trouble> {
    let with = |token: Option<String>| match token {
        Some(token) => request().bearer_auth(token).send(),
        None => request().send(),
    };
    let is_refusal = |sent: &reqwest::Result<Response>| {
        sent.as_ref().is_ok_and(|response| response.status() == StatusCode::UNAUTHORIZED)
    };
    let response =
        bearer.send(with, is_refusal).await.map_err(Trouble::new)?.map_err(unreachable)?;
    match response.status() {
        StatusCode::UNAUTHORIZED => Err(link.refusal()),
        status if status.is_success() => Ok(response),
        status => Err(Trouble::new(format!("it answered with HTTP {status}"))),
    }
}

fn events(response: Response) -> impl Stream<Item = Result<Sse, Trouble>> {
    let since_event = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&since_event);
    let bytes = response.bytes_stream().map(move |piece| {
        let piece = piece.map_err(io::Error::other)?;
        match counted.fetch_add(piece.len(), Ordering::Relaxed) + piece.len() > LARGEST_MESSAGE {
            true => Err(io::Error::from(io::ErrorKind::FileTooLarge)),
            false => Ok(piece),
        }
    });
    // The parser fails on a line that the standard says to ignore, and drops the rest of its piece.
    let mut after_return = false;
    let lines = bytes.map_ok(move |piece| stream::iter(lines(&piece, &mut after_return)));
    let events = SseStream::from_bytes_stream(lines.try_flatten()).filter(|event| {
        future::ready(!matches!(event, Err(SseError::InvalidLine | SseError::IntParse(_))))
    });
    events.map(move |event| {
        let is_too_large = since_event.swap(0, Ordering::Relaxed) > LARGEST_MESSAGE;
        event.map_err(|_| Trouble::new(if is_too_large { TOO_LARGE } else { CLOSED }))
    })
}

/// Cuts a piece after each line end, which becomes a line feed. A CRLF may span two pieces.
fn lines(piece: &[u8], after_return: &mut bool) -> Vec<io::Result<Cursor<Vec<u8>>>> {
    let bytes =
        piece.iter().filter_map(|&byte| match (mem::replace(after_return, byte == b'\r'), byte) {
            (true, b'\n') => None,
            (_, b'\r') => Some(b'\n'),
            _ => Some(byte),
        });
    let text: Vec<u8> = bytes.collect();
    text.split_inclusive(|&byte| byte == b'\n').map(|line| Ok(Cursor::new(line.to_vec()))).collect()
}
