//! Small JSON exchanges with an authorisation server.
//!
//! No redirect is followed, and plain HTTP reaches only this machine, since requests hold secrets.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Certificate, Client, Proxy, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Url, form_urlencoded};

use super::printable;
use crate::AuthError;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_BODY: usize = 1 << 20;

/// What a company's network may need beyond the system's own settings.
#[derive(Clone, Default)]
pub struct Network {
    pub proxy: Option<Url>,
    pub ca_file: Option<PathBuf>,
}

pub struct Http(Network);

impl Http {
    pub fn new(network: Network) -> Self {
        Self(network)
    }

    pub async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T, AuthError> {
        parse(&self.send(url, None).await?)
    }

    pub async fn post_json<T: DeserializeOwned>(
        &self,
        url: &Url,
        body: &Value,
    ) -> Result<T, AuthError> {
        parse(&self.send(url, Some(("application/json", body.to_string()))).await?)
    }

    pub(super) async fn post_form(
        &self,
        url: &Url,
        fields: &[(&str, &str)],
    ) -> Result<Vec<u8>, AuthError> {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.send(url, Some(("application/x-www-form-urlencoded", body))).await
    }

    async fn send(&self, url: &Url, body: Option<(&str, String)>) -> Result<Vec<u8>, AuthError> {
        let host = url.host_str().unwrap_or_default();
        let unreachable = |problem| AuthError::Unreachable { host: host.into(), problem };
        let (network, target) = (self.0.clone(), url.clone());
        // Loading the system's certificates takes a while.
        let client = tokio::task::spawn_blocking(move || client(&network, &target)).await;
        let client = client.map_err(|error| unreachable(error.to_string()))??;
        let request = match body {
            Some((kind, body)) => client.post(url.clone()).header(CONTENT_TYPE, kind).body(body),
            None => client.get(url.clone()),
        };
        let failed = |error| unreachable(root_cause(error));
        let mut response =
            request.header(ACCEPT, "application/json").send().await.map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LONGEST_BODY {
                return Err(AuthError::BadAnswer("it is too long".into()));
            }
        }
        let status = response.status();
        match status.as_u16() {
            200..300 => Ok(bytes),
            408 | 429 | 500.. => Err(unreachable(complaint(status, &bytes))),
            _ => Err(AuthError::Refused(complaint(status, &bytes))),
        }
    }
}

fn client(network: &Network, url: &Url) -> Result<Client, AuthError> {
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if url.scheme() != "https" && !is_local {
        let origin = url.origin().ascii_serialization();
        return Err(AuthError::BadInput(format!("A sign-in needs https, which {origin} lacks.")));
    }
    // Fails only if a provider is already installed.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is small to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let bad_setting = |name: &str, problem: String| {
        AuthError::BadInput(format!("Cannot use the provider's `{name}`: {problem}."))
    };
    let mut builder = Client::builder()
        .user_agent(concat!("cowrite/", env!("CARGO_PKG_VERSION")))
        .timeout(TIME_LIMIT)
        .redirect(redirect::Policy::none());
    if let Some(proxy) = &network.proxy {
        let proxy = Proxy::all(proxy.clone());
        builder = builder.proxy(proxy.map_err(|error| bad_setting("proxy", root_cause(error)))?);
    } else if is_local {
        builder = builder.no_proxy();
    }
    if let Some(path) = &network.ca_file {
        let certificates = std::fs::read(path)
            .map_err(|error| error.to_string())
            .and_then(|pem| Certificate::from_pem_bundle(&pem).map_err(root_cause));
        builder = builder.tls_certs_merge(certificates.map_err(|why| bad_setting("ca_file", why))?);
    } else if url.scheme() == "http" && network.proxy.is_none() {
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| {
        AuthError::BadInput(format!("Cannot set up HTTPS: {}.", root_cause(error)))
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

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_only_for_this_machine() {
        let is_allowed = |url: &str| client(&Network::default(), &url.parse().unwrap()).is_ok();
        assert!(is_allowed("http://127.0.0.1:1/token") && is_allowed("http://localhost/token"));
        assert!(!is_allowed("http://example.invalid/token"));
    }
}
