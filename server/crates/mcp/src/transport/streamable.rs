//! rmcp's streamable HTTP transport. Left to itself, it skips an answer that it cannot read and
//! keeps redialling a dead server, and a call would wait out its whole timeout.

use std::collections::HashMap;
use std::sync::Arc;

use cowrite_protocol::surrogates::replace_lone_surrogates;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Client, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, RequestId};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse, StreamableHttpResponseLimits,
};
use serde_json::{Value, json};
use sse_stream::{Error as SseError, Sse};

use super::http::{Endpoint, unreachable};
use super::{LARGEST_MESSAGE, Link, NOT_JSON, TOO_LARGE};
use crate::oauth::Bearer;

/// The code of the error that stands in for an answer that could not be read.
pub(crate) const UNREADABLE: ErrorCode = ErrorCode(i32::MIN);

type Headers = HashMap<HeaderName, HeaderValue>;
type Failure = StreamableHttpError<reqwest::Error>;

#[derive(Clone)]
pub(crate) struct Watched {
    client: Client,
    bearer: Bearer,
    link: Arc<Link>,
}

pub(crate) fn streamable(
    endpoint: &Endpoint,
    link: &Arc<Link>,
) -> StreamableHttpClientTransport<Watched> {
    let Endpoint { client, bearer, .. } = endpoint.clone();
    let client = Watched { client, bearer, link: Arc::clone(link) };
    let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str());
    StreamableHttpClientTransport::with_client(client, config)
}

impl Watched {
    async fn with_token<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        request: impl Fn(Option<String>) -> F,
    ) -> Result<T, Failure> {
        let is_refusal = |outcome: &Result<T, Failure>| match outcome {
            Err(Failure::AuthRequired(_)) => true,
            Err(Failure::UnexpectedServerResponse(words)) => words.starts_with("HTTP 401"),
            Err(Failure::Client(error)) => error.status() == Some(StatusCode::UNAUTHORIZED),
            _ => false,
        };
        self.bearer.send(request, is_refusal).await.map_err(std::io::Error::other)?
    }
}

impl StreamableHttpClient for Watched {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let id = match &message {
            JsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        };
        let mut limits = StreamableHttpResponseLimits::default();
        limits.max_sse_event_size = LARGEST_MESSAGE;
        limits.max_json_response_size = LARGEST_MESSAGE;
        let post = self.with_token(|token| {
            self.client.post_message_with_response_limits(
                uri.clone(),
                message.clone(),
                session.clone(),
                token,
                headers.clone(),
                limits,
            )
        });
        let outcome = post.await;
        let Some(id) = id else { return outcome };
        match outcome {
            // rmcp then opens a new session, and sends the request once more.
            _ if session.is_some() && denies_session(&outcome, &id) => Err(Failure::SessionExpired),
            Ok(StreamableHttpPostResponse::Sse(events, session)) => {
                let events = events.map_ok(repaired).map(move |event| readable(event, &id)).boxed();
                Ok(StreamableHttpPostResponse::Sse(events, session))
            }
            // A server that turns a request away unread does not know its id.
            Ok(StreamableHttpPostResponse::Json(JsonRpcMessage::Error(mut error), session)) => {
                error.id = Some(id);
                Ok(StreamableHttpPostResponse::Json(JsonRpcMessage::Error(error), session))
            }
            outcome => outcome,
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        self.with_token(|token| {
            self.client.delete_session(uri.clone(), session.clone(), token, headers.clone())
        })
        .await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, SseError>>, Failure> {
        let most = LARGEST_MESSAGE;
        let get = self.with_token(|token| {
            self.client.get_stream_with_max_sse_event_size(
                uri.clone(),
                session.clone(),
                last_event.clone(),
                token,
                headers.clone(),
                most,
            )
        });
        match get.await {
            Err(Failure::Client(error)) if error.is_connect() => {
                self.link.lose(unreachable(error));
                Err(Failure::UnexpectedEndOfStream)
            }
            result => result.map(|events| events.map_ok(repaired).boxed()),
        }
    }
}

/// After a restart, a server should answer 404 to its old sessions. Many answer 400 instead.
/// An error with the request's own id is not that: the request was read, and may have had its effect.
fn denies_session(outcome: &Result<StreamableHttpPostResponse, Failure>, id: &RequestId) -> bool {
    let words = match outcome {
        Ok(StreamableHttpPostResponse::Json(JsonRpcMessage::Error(refusal), _))
            if refusal.id.as_ref() != Some(id)
                && refusal.error.code != ErrorCode::INTERNAL_ERROR =>
        {
            &refusal.error.message
        }
        Err(Failure::UnexpectedServerResponse(words)) if words.starts_with("HTTP 400") => words,
        _ => return false,
    };
    words.to_lowercase().contains("session")
}

fn repaired(mut event: Sse) -> Sse {
    event.data = event.data.map(|data| replace_lone_surrogates(&data).into_owned());
    event
}

/// Replaces an event that cannot be read with an error for the request whose stream it is in.
fn readable(event: Result<Sse, SseError>, id: &RequestId) -> Result<Sse, SseError> {
    let is_broken =
        |data: &str| data.starts_with('{') && serde_json::from_str::<Value>(data).is_err();
    let why = match &event {
        Ok(event) if event.data.as_deref().is_some_and(is_broken) => NOT_JSON,
        // rmcp keeps the type of this error to itself.
        Err(SseError::Body(error)) if error.to_string().contains("maximum size") => TOO_LARGE,
        // Its parser has dropped what followed the line, so there is no reading on.
        Err(SseError::InvalidLine) => "it sent an event with an unknown field",
        _ => return event,
    };
    let error = json!({"jsonrpc": "2.0", "id": id, "error": {"code": UNREADABLE, "message": why}});
    Ok(Sse::default().data(error.to_string()))
}
