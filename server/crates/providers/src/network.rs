//! The way to one provider: its own headers, its proxy and its certificate authority.
//!
//! A mistake in any of them fails that provider's requests, and nothing else.

use cowrite_config::ProviderSettings;
use cowrite_net::Route;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::fault::Fault;

type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

/// It may hold secrets, so it has no `Debug`.
#[derive(Clone)]
pub(crate) struct Network {
    headers: Result<HeaderMap, Fault>,
    pub(crate) route: Route,
}

impl Network {
    /// Does no I/O.
    pub(crate) fn new(settings: &ProviderSettings, variable: Variable<'_>) -> Self {
        let headers = settings.headers.iter().map(|(name, value)| header(name, value, variable));
        let route = Route { proxy: settings.proxy.clone(), ca_file: settings.ca_file.clone() };
        Self { headers: headers.collect(), route }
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

    /// Tells a setting that needs mending from a connection that may work next time.
    pub(crate) fn connect_fault(&self, cause: String) -> Fault {
        if cause.contains("invalid peer certificate") {
            return Fault::Untrusted(cause);
        }
        match &self.route.proxy {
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
    let wrong =
        |problem: &str| Fault::Setting { key: "headers", problem: format!("`{name}` {problem}") };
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
