//! The way to one provider: its own headers, its proxy and its certificate authority.
//!
//! A mistake in any of them fails that provider's requests, and nothing else.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use cowrite_config::ProviderSettings;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, ClientBuilder, Proxy, Url};

use crate::fault::Fault;

type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

/// It may hold secrets, so it has no `Debug`.
#[derive(Clone)]
pub(crate) struct Network {
    headers: Result<HeaderMap, Fault>,
    proxy: Option<Url>,
    ca_file: Option<PathBuf>,
}

impl Network {
    /// Does no I/O.
    pub(crate) fn new(settings: &ProviderSettings, variable: Variable<'_>) -> Self {
        let headers = settings.headers.iter().map(|(name, value)| header(name, value, variable));
        let home = || variable("HOME").or_else(|| variable("USERPROFILE"));
        let in_home = |path: &Path| Some(Path::new(&home()?).join(path.strip_prefix("~").ok()?));
        Self {
            headers: headers.collect(),
            proxy: settings.proxy.clone(),
            ca_file: settings.ca_file.clone().map(|path| in_home(&path).unwrap_or(path)),
        }
    }

    /// The user's headers replace a dialect's, except that both may ask for beta features.
    pub(crate) fn add_headers(&self, headers: &mut HeaderMap) -> Result<(), Fault> {
        for (name, value) in self.headers.as_ref().map_err(Fault::clone)? {
            if name == "anthropic-beta" {
                headers.append(name, value.clone());
            } else {
                headers.insert(name, value.clone());
            }
        }
        Ok(())
    }

    /// Reads files, so it blocks.
    pub(crate) fn configure(
        &self,
        mut client: ClientBuilder,
        base_url: &Url,
    ) -> Result<ClientBuilder, Fault> {
        if let Some(url) = &self.proxy {
            let proxy = Proxy::all(url.clone());
            client = client.proxy(proxy.map_err(|_| mistake("proxy", "it is no HTTP address"))?);
        } else if is_loopback(base_url) {
            client = client.no_proxy();
            if base_url.scheme() == "http" {
                // Spares a local server's user the time and memory of the system's certificates.
                client = client.tls_certs_only([]);
            }
        }
        Ok(match &self.ca_file {
            Some(path) => client.tls_certs_merge(authorities(path)?),
            None => client,
        })
    }

    /// Tells a setting that needs mending from a connection that may work next time.
    pub(crate) fn connect_fault(&self, cause: String) -> Fault {
        if cause.contains("invalid peer certificate") {
            return Fault::Untrusted(cause);
        }
        match &self.proxy {
            _ if cause.contains("proxy authorization required") => Fault::ProxyRefused,
            Some(proxy) => {
                let proxy = proxy.origin().ascii_serialization();
                Fault::Unreachable(format!("{cause} (through the proxy {proxy})"))
            }
            None => Fault::Unreachable(cause),
        }
    }
}

/// The variables in headers that, going by their name or the header's, hold a secret.
pub(crate) fn secret_variables(settings: &ProviderSettings) -> impl Iterator<Item = &str> {
    const SIGNS: [&str; 6] = ["auth", "cookie", "key", "password", "secret", "token"];
    let is_secret = |name: &str| SIGNS.iter().any(|sign| name.to_lowercase().contains(sign));
    settings.headers.iter().flat_map(move |(header, value)| {
        let names = value.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        names.filter(move |name| is_secret(header) || is_secret(name))
    })
}

fn header(
    name: &str,
    template: &str,
    variable: Variable<'_>,
) -> Result<(HeaderName, HeaderValue), Fault> {
    let wrong = |problem: &str| mistake("headers", format!("`{name}` {problem}"));
    let mut pieces = template.split("${");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (wanted, rest) =
            piece.split_once('}').ok_or_else(|| wrong("has a `${` with no `}`"))?;
        let unset = || wrong(&format!("needs {wanted}, which is not set where Cowrite starts"));
        text.push_str(variable(wanted).ok_or_else(unset)?.trim());
        text.push_str(rest);
    }
    let mut value =
        HeaderValue::try_from(text).map_err(|_| wrong("holds characters that no header has"))?;
    value.set_sensitive(true);
    Ok((name.parse().map_err(|_| wrong("is not a header's name"))?, value))
}

fn authorities(path: &Path) -> Result<Vec<Certificate>, Fault> {
    let wrong = |problem: &str| mistake("ca_file", format!("{} {problem}", path.display()));
    // Or whichever project is open could supply the authority.
    if !path.is_absolute() {
        return Err(wrong("is not an absolute path"));
    }
    let pem = std::fs::read(path).map_err(|error| wrong(&format!("cannot be read: {error}")))?;
    (Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty()))
        .ok_or_else(|| wrong("holds no certificate in PEM form"))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

fn mistake(key: &'static str, problem: impl Into<String>) -> Fault {
    Fault::Setting { key, problem: problem.into() }
}
