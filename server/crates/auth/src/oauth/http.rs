//! Small JSON exchanges with an authorisation server.
//!
//! No redirect is followed, and plain HTTP reaches only this machine, since requests hold secrets.

use std::time::Duration;

use cowrite_net::{BadRoute, Route, body_within, client_builder, is_loopback, root_cause};
use reqwest::header::{ACCEPT, CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Client, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::printable;
use crate::AuthError;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_BODY: usize = 1 << 20;

pub(crate) struct Http(Route);

impl Http {
    pub(crate) fn new(route: Route) -> Self {
        Self(route)
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T, AuthError> {
        parse(&send(url, self.client(url).await?.get(url.clone())).await?)
    }

    pub(crate) async fn post_json<T: DeserializeOwned>(
        &self,
        url: &Url,
        body: &Value,
    ) -> Result<T, AuthError> {
        parse(&send(url, self.post(url, "application/json", body.to_string()).await?).await?)
    }

    pub(super) async fn post_form(
        &self,
        url: &Url,
        fields: &[(&str, &str)],
        basic: Option<[&str; 2]>,
    ) -> Result<Vec<u8>, AuthError> {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let mut request = self.post(url, "application/x-www-form-urlencoded", body).await?;
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect();
        if let Some([id, secret]) = basic.map(|pair| pair.map::<_, String>(encoded)) {
            request = request.basic_auth(id, Some(secret));
        }
        send(url, request).await
    }

    /// The `WWW-Authenticate` with which an MCP server meets a stranger, or nothing. One on the
    /// older transport takes only a GET. No body is read, since it may be an endless stream.
    pub(super) async fn challenge(&self, url: &Url) -> Result<String, AuthError> {
        let ping = r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#;
        let post = self.post(url, "application/json", ping.into()).await?;
        for request in [post, self.client(url).await?.get(url.clone())] {
            let sent = request.header(ACCEPT, "application/json, text/event-stream").send().await;
            let response = sent.map_err(|error| unreachable(url, root_cause(error)))?;
            let values = response.headers().get_all(WWW_AUTHENTICATE).iter();
            let values: Vec<_> = values.filter_map(|value| value.to_str().ok()).collect();
            if !values.is_empty() || !matches!(response.status().as_u16(), 404 | 405) {
                return Ok(values.join(", "));
            }
        }
        Ok(String::new())
    }

    async fn post(&self, url: &Url, kind: &str, body: String) -> Result<RequestBuilder, AuthError> {
        Ok(self.client(url).await?.post(url.clone()).header(CONTENT_TYPE, kind).body(body))
    }

    async fn client(&self, url: &Url) -> Result<Client, AuthError> {
        let (route, target) = (self.0.clone(), url.clone());
        // Loading the system's certificates takes a while.
        let client = tokio::task::spawn_blocking(move || client(&route, &target)).await;
        client.map_err(|error| unreachable(url, error.to_string()))?
    }
}

fn unreachable(url: &Url, problem: String) -> AuthError {
    AuthError::Unreachable { host: url.host_str().unwrap_or_default().into(), problem }
}

async fn send(url: &Url, request: RequestBuilder) -> Result<Vec<u8>, AuthError> {
    let failed = |error| unreachable(url, root_cause(error));
    let response = request.header(ACCEPT, "application/json").send().await.map_err(failed)?;
    let status = response.status();
    let bytes = body_within(response, LONGEST_BODY).await.map_err(failed)?;
    let bytes = bytes.ok_or_else(|| AuthError::BadAnswer("it is too long".into()))?;
    match status.as_u16() {
        200..300 => Ok(bytes),
        408 | 429 | 500.. => Err(unreachable(url, complaint(status, &bytes))),
        _ => Err(AuthError::Refused(complaint(status, &bytes))),
    }
}

fn client(route: &Route, url: &Url) -> Result<Client, AuthError> {
    if url.scheme() != "https" && !is_loopback(url) {
        let origin = url.origin().ascii_serialization();
        return Err(AuthError::BadInput(format!("A sign-in needs https, which {origin} lacks.")));
    }
    let builder = client_builder().timeout(TIME_LIMIT).redirect(redirect::Policy::none());
    route.client(builder, url).map_err(|BadRoute { key, problem }| {
        AuthError::BadInput(format!("Cannot use the provider's `{key}`: {problem}."))
    })
}

/// The parser's own message could quote a token.
pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, AuthError> {
    serde_json::from_slice(body)
        .map_err(|_| AuthError::BadAnswer("it is not the JSON that was expected".into()))
}

/// Reads OAuth's `error` and `error_description`, or an API's `error.message`.
fn complaint(status: StatusCode, body: &[u8]) -> String {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let mut parts = vec![format!("HTTP {}", status.as_u16())];
    let places = ["/error", "/error_description", "/error/code", "/error/message"];
    parts.extend(places.iter().filter_map(|place| body.pointer(place)?.as_str().map(printable)));
    parts.join(": ").trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_only_for_this_machine() {
        let is_allowed = |url: &str| client(&Route::default(), &url.parse().unwrap()).is_ok();
        assert!(is_allowed("http://127.0.0.1:1/token") && is_allowed("http://localhost/token"));
        assert!(!is_allowed("http://example.invalid/token"));
    }
}
