//! A server at an address, and how requests to it fail. Its headers go to no other origin.

use cowrite_config::{ServerSettings, Settings, parse_http_url};
use cowrite_net::{Route, client_builder, root_cause};
use reqwest::Client;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use url::Url;

use super::{Link, NOT_JSON, TOO_LARGE, Trouble};
use crate::oauth::Bearer;

const MOST_REDIRECTS: usize = 5;

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(super) url: Url,
    /// Sends the server's headers with each request.
    pub(super) client: Client,
    pub(super) bearer: Bearer,
}

impl Endpoint {
    pub(crate) async fn new(
        url: &str,
        settings: &ServerSettings,
        user: &Settings,
    ) -> Result<Self, Trouble> {
        let url = address(url).map_err(Trouble::new)?;
        let mut headers = HeaderMap::new();
        for (name, value) in &settings.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = header.ok_or_else(|| {
                Trouble::new(format!("its header {name:?} has a character that HTTP forbids"))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let (origin, bearer) = (url.origin(), Bearer::new(&url, settings, user));
        let redirects = Policy::custom(move |attempt| {
            match attempt.url().origin() == origin && attempt.previous().len() <= MOST_REDIRECTS {
                true => attempt.follow(),
                false => {
                    attempt.error("it redirects elsewhere. Give the final address as its `url`")
                }
            }
        });
        let build = move || {
            let builder = client_builder().default_headers(headers).redirect(redirects);
            let client = Route::default().client(builder, &url);
            Ok(Self { client: client.map_err(|bad| Trouble::new(bad.problem))?, url, bearer })
        };
        tokio::task::spawn_blocking(build).await.map_err(|error| Trouble::new(error.to_string()))?
    }
}

pub(crate) fn address(url: &str) -> Result<Url, &'static str> {
    parse_http_url(url).ok_or("its `url` is not an http or https address")
}

pub(super) fn unreachable(error: reqwest::Error) -> Trouble {
    Trouble::new(format!("the connection to it failed: {}", root_cause(error)))
}

/// Puts a failure to send in words, and marks the link as lost unless only that request failed.
pub(crate) async fn diagnose(error: DynamicTransportError, link: &Link) -> Trouble {
    let Ok(error) = error.error.downcast::<StreamableHttpError<reqwest::Error>>() else {
        return link.closed().await;
    };
    match *error {
        StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_) => {
            link.lose(link.refusal())
        }
        StreamableHttpError::UnexpectedServerResponse(words) if words.starts_with("HTTP 401") => {
            link.lose(link.refusal())
        }
        StreamableHttpError::Client(error) => link.lose(unreachable(error)),
        StreamableHttpError::ResponseBodyTooLarge { .. } => Trouble::new(TOO_LARGE),
        StreamableHttpError::UnexpectedServerResponse(words) if words.contains("parse JSON") => {
            Trouble::new(NOT_JSON)
        }
        StreamableHttpError::HttpStatus(error) => {
            Trouble::new(format!("it answered with HTTP {}. Try again later", error.status))
        }
        StreamableHttpError::UnexpectedServerResponse(words)
            if words.starts_with("HTTP 404") || words.starts_with("HTTP 405") =>
        {
            let status = words.split(':').next().unwrap_or_default();
            Trouble::new(format!("it answered with {status}. Check its `url`"))
        }
        StreamableHttpError::UnexpectedServerResponse(words) if words.starts_with("HTTP ") => {
            link.quote("it refused the request", &words)
        }
        StreamableHttpError::UnexpectedServerResponse(words) => {
            link.quote("its answer is not valid MCP", &words)
        }
        StreamableHttpError::UnexpectedContentType(_) => {
            Trouble::new("its answer is not MCP. Check its `url`")
        }
        other => link.lose(link.quote("the connection to it broke", &other.to_string())),
    }
}
