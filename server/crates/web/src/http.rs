//! One GET by a given route, within limits of size and time.
//!
//! Each request gets a client of its own, which knows no route but that one: it follows no
//! redirect, keeps no cookie, and ignores the environment's proxies.

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING};
use reqwest::redirect::Policy;
use reqwest::{Proxy, Response};
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::WebError;

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_BODY: usize = 5 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Direct(Vec<IpAddr>),
    Proxy(Url),
}

struct Pinned(Vec<IpAddr>);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        // Port 0 stands for the URL's.
        let addresses = self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0));
        Box::pin(async { Ok(Box::new(addresses) as Addrs) })
    }
}

pub(crate) async fn get(url: &Url, route: Route, accept: &str) -> Result<Response, WebError> {
    let is_direct = matches!(route, Route::Direct(_));
    let failed = |error: reqwest::Error| unreachable(url, &error.without_url(), is_direct);
    let builder = cowrite_net::client_builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none())
        .no_proxy();
    let builder = match route {
        Route::Direct(addresses) if url.scheme() == "http" => {
            // Spares the time and memory of the system's certificates.
            builder.dns_resolver(Pinned(addresses)).tls_certs_only([])
        }
        Route::Direct(addresses) => builder.dns_resolver(Pinned(addresses)),
        Route::Proxy(proxy) => builder.proxy(Proxy::all(proxy).map_err(failed)?),
    };
    let built = tokio::task::spawn_blocking(|| builder.build()).await;
    let client = built.map_err(|error| unreachable(url, &error, false))?.map_err(failed)?;
    let request = client.get(url.clone()).header(ACCEPT, accept);
    request.header(ACCEPT_ENCODING, "identity").send().await.map_err(failed)
}

/// What arrived within the limits, and why it is not all, if it is not.
pub(crate) async fn read_body(
    mut response: Response,
    deadline: Instant,
) -> (Vec<u8>, Option<&'static str>) {
    let mut bytes = Vec::new();
    while bytes.len() <= LONGEST_BODY {
        match timeout_at(deadline, response.chunk()).await {
            Ok(Ok(Some(chunk))) => bytes.extend_from_slice(&chunk),
            Ok(Ok(None)) => return (bytes, None),
            Ok(Err(_)) => return (bytes, Some("the connection broke")),
            Err(_) => return (bytes, Some("the server took too long")),
        }
    }
    bytes.truncate(LONGEST_BODY);
    (bytes, Some("it is larger than 5 MiB"))
}

pub(crate) fn silent(url: &Url, limit: Duration) -> WebError {
    WebError::Silent { host: origin(url), seconds: limit.as_secs() }
}

pub(crate) fn unreachable(url: &Url, error: &dyn Error, is_direct: bool) -> WebError {
    // A certificate's error lists names that the server chose.
    let (host, cause) = (origin(url), cowrite_net::innermost(error).chars().take(160).collect());
    let proxies = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY"];
    if is_direct && proxies.iter().any(|name| std::env::var_os(name).is_some()) {
        WebError::UnreachableDirectly { host, cause }
    } else {
        WebError::Unreachable { host, cause }
    }
}

/// Leaves out the password that a configured address may hold.
pub(crate) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}
