//! `[web]`: what `http_fetch` and `web_search` may reach.

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct WebSettings {
    /// Fetched without asking, even at a private address. Each is `host` or `host:port`.
    pub hosts: Vec<String>,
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
