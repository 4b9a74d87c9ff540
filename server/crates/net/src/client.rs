//! How every HTTP client begins, and the proxy and certificate authority that a user can give it.

use std::path::{Path, PathBuf};

use reqwest::{Certificate, Client, ClientBuilder, Proxy};
use url::{Host, Url};

use crate::root_cause;

pub fn client_builder() -> ClientBuilder {
    // Fails only if a provider is already installed.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is small to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("cowrite/", env!("CARGO_PKG_VERSION")))
}

/// What a company's network may need beyond the system's own settings. A proxy's address may hold
/// a password, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Route {
    pub proxy: Option<Url>,
    pub ca_file: Option<PathBuf>,
}

/// A setting that has to be mended.
#[derive(Debug)]
pub struct BadRoute {
    pub key: &'static str,
    pub problem: String,
}

impl Route {
    /// Finishes a client for requests to `url`. Reads files, so it blocks.
    pub fn client(&self, mut builder: ClientBuilder, url: &Url) -> Result<Client, BadRoute> {
        if let Some(proxy) = &self.proxy {
            let wrong = |_| BadRoute { key: "proxy", problem: "it is no HTTP address".into() };
            builder = builder.proxy(Proxy::all(proxy.clone()).map_err(wrong)?);
        } else if is_loopback(url) {
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                // Spares a local server's user the time and memory of the system's certificates.
                builder = builder.tls_certs_only([]);
            }
        }
        if let Some(path) = &self.ca_file {
            builder = builder.tls_certs_merge(authorities(path)?);
        }
        builder.build().map_err(|error| BadRoute { key: "ca_file", problem: root_cause(error) })
    }
}

fn authorities(path: &Path) -> Result<Vec<Certificate>, BadRoute> {
    let in_home = || Some(std::env::home_dir()?.join(path.strip_prefix("~").ok()?));
    let path = in_home().unwrap_or_else(|| path.into());
    let wrong = |problem: &str| BadRoute {
        key: "ca_file",
        problem: format!("{} {problem}", path.display()),
    };
    // Or whichever project is open could supply the authority.
    if !path.is_absolute() {
        return Err(wrong("is not an absolute path"));
    }
    let pem = std::fs::read(&path).map_err(|error| wrong(&format!("cannot be read: {error}")))?;
    (Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty()))
        .ok_or_else(|| wrong("holds no certificate in PEM form"))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
