//! HTTP to one provider.
//!
//! Time limits apply to silence, never to a whole stream, because a model may think for long.
//! No redirect leaves the origin, so neither the key nor the conversation does.

use std::time::Duration;

use cowrite_net::{BadRoute, client_builder, root_cause};
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Client, Request, Response, StatusCode, Url};
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::fault::Fault;
use crate::network::Network;
use crate::quota::{self, Limit, RetryAfter};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_PLAIN_BODY: usize = 16 << 20;
const MOST_REDIRECTS: usize = 5;

pub(crate) struct Http {
    base_url: Url,
    idle_timeout: Duration,
    network: Network,
    client: OnceCell<Client>,
}

/// A POST if it has a body, otherwise a GET.
pub(crate) struct Call {
    /// Follows the base URL, or replaces its path if it starts with a slash. May hold a query.
    pub(crate) path: String,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Option<Value>,
}

pub(crate) struct Body {
    response: Response,
    idle_timeout: Duration,
}

impl Http {
    pub(crate) fn new(base_url: Url, idle_timeout: Duration, network: Network) -> Self {
        Self { base_url, idle_timeout, network, client: OnceCell::new() }
    }

    pub(crate) fn host(&self) -> &str {
        self.base_url.host_str().unwrap_or_default()
    }

    pub(crate) fn address(&self) -> String {
        without_secrets(&self.base_url)
    }

    pub(crate) async fn client(&self) -> Result<&Client, Fault> {
        self.client.get_or_try_init(|| self.build_client()).await
    }

    pub(crate) async fn request(&self, call: Call) -> Result<Request, Fault> {
        let client = self.client().await?;
        let mut url = self.base_url.clone();
        let (path, query) = call.path.split_once('?').unwrap_or((&call.path, ""));
        if path.starts_with('/') {
            url.set_path(path);
        } else {
            url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        }
        if !query.is_empty() {
            let own = self.base_url.query();
            url.set_query(Some(&own.map_or_else(|| query.into(), |own| format!("{own}&{query}"))));
        }
        let mut request = match call.body {
            Some(body) => {
                client.post(url).header(CONTENT_TYPE, "application/json").body(body.to_string())
            }
            None => client.get(url),
        };
        for (name, value) in call.headers {
            let mut value = HeaderValue::try_from(value).map_err(|_| Fault::MalformedKey)?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        let mut request = request.build().map_err(|error| Fault::Unreachable(root_cause(error)))?;
        self.network.add_headers(request.headers_mut())?;
        Ok(request)
    }

    /// Any status but success is a fault.
    pub(crate) async fn execute(&self, request: Request) -> Result<Body, Fault> {
        let sent = timeout(self.idle_timeout, self.client().await?.execute(request)).await;
        let response = sent.map_err(|_| Fault::Silent(self.idle_timeout))?.map_err(|error| {
            if error.is_connect() {
                self.network.connect_fault(root_cause(error))
            } else {
                Fault::Cut(root_cause(error))
            }
        })?;
        let status = response.status();
        let header = |name| response.headers().get(name)?.to_str().ok();
        if status.is_redirection()
            && let Some(target) = header(LOCATION).and_then(|to| response.url().join(to).ok())
        {
            return Err(Fault::Redirected(without_secrets(&target)));
        }
        if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Err(Fault::ProxyRefused);
        }
        let retry_after = RetryAfter::read(status.as_u16(), response.headers(), Timestamp::now());
        let body = Body { response, idle_timeout: self.idle_timeout };
        if status.is_success() {
            return Ok(body);
        }
        let body = body.read_all().await.unwrap_or_default();
        Err(Fault::Status { status: status.as_u16(), retry_after, body })
    }

    async fn build_client(&self) -> Result<Client, Fault> {
        let builder =
            client_builder().connect_timeout(CONNECT_TIMEOUT).redirect(same_origin_only());
        let (route, base_url) = (self.network.route.clone(), self.base_url.clone());
        let built = tokio::task::spawn_blocking(move || {
            let built = route.client(builder, &base_url);
            built.map_err(|BadRoute { key, problem }| Fault::Setting { key, problem })
        });
        built.await.unwrap_or_else(|error| Err(Fault::Unreachable(error.to_string())))
    }
}

impl Body {
    pub(crate) fn limits(&self) -> Vec<Limit> {
        quota::limits(self.response.headers(), Timestamp::now())
    }

    pub(crate) async fn next(&mut self) -> Result<Option<impl AsRef<[u8]> + use<>>, Fault> {
        let chunk = timeout(self.idle_timeout, self.response.chunk()).await;
        chunk
            .map_err(|_| Fault::Silent(self.idle_timeout))?
            .map_err(|error| Fault::Cut(root_cause(error)))
    }

    pub(crate) async fn read_all(mut self) -> Result<String, Fault> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.next().await? {
            bytes.extend_from_slice(chunk.as_ref());
            if bytes.len() > LONGEST_PLAIN_BODY {
                return Err(Fault::TooLarge);
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Follows only 307 and 308, since the others would turn a POST into a GET.
fn same_origin_only() -> Policy {
    Policy::custom(|attempt| {
        let visited = attempt.previous();
        let stays = visited.first().is_some_and(|first| first.origin() == attempt.url().origin());
        if stays
            && visited.len() <= MOST_REDIRECTS
            && matches!(attempt.status().as_u16(), 307 | 308)
        {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

/// A password or a query can hold a key.
fn without_secrets(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}
