//! `[web]`: what `http_fetch` and `web_search` may reach.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::{Host, Url};

use crate::providers::http_url;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct WebSettings {
    /// Fetched without asking, even at a private address. Each is `host` or `host:port`.
    #[serde(deserialize_with = "hosts")]
    pub hosts: Vec<String>,
    /// A SearXNG. Without one there is no search.
    #[serde(deserialize_with = "http_url")]
    pub search_url: Option<Url>,
    /// Carries requests to public hosts. The environment's proxies are never used.
    #[serde(deserialize_with = "http_url")]
    pub proxy: Option<Url>,
}

impl WebSettings {
    /// `authority` is `host:port`, or `host` on the scheme's own port.
    pub fn names(&self, authority: &str) -> bool {
        let host = authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']'));
        let host = host.map_or(authority, |(host, _)| host);
        self.hosts
            .iter()
            .any(|named| named.eq_ignore_ascii_case(authority) || named.eq_ignore_ascii_case(host))
    }
}

fn hosts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let expected = "expected a host or host:port, such as `localhost:3000` or `[::1]`, \
                    with no scheme, path or wildcard";
    let hosts = Vec::<String>::deserialize(input)?;
    hosts.iter().map(|host| as_in_urls(host).ok_or_else(|| D::Error::custom(expected))).collect()
}

/// Spells a host as a parsed URL does, so that the two can be compared.
fn as_in_urls(named: &str) -> Option<String> {
    let host = |host: &str| Host::parse(host).ok().filter(|_| !host.contains('*'));
    match named.rsplit_once(':').filter(|_| !named.ends_with(']')) {
        Some((name, port)) => Some(format!("{}:{}", host(name)?, port.parse::<u16>().ok()?)),
        None => Some(host(named)?.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_respelled_and_other_things_are_refused() {
        for (named, spelled) in [("Dev.Test:080", "dev.test:80"), ("[0::1]", "[::1]")] {
            assert_eq!(as_in_urls(named).as_deref(), Some(spelled));
        }
        for named in ["", "http://localhost:3000", "a.test/docs", "*.test", "::1", "a:99999"] {
            assert_eq!(as_in_urls(named), None, "{named}");
        }
    }
}
