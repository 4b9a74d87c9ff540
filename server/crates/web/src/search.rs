//! Searching through the user's SearXNG.
//!
//! The user chose its address, so it may be private. No redirect is followed, so a query goes
//! nowhere else.

use cowrite_config::WebSettings;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::http::{TIME_LIMIT, get, origin, read_body, silent};
use crate::markdown::one_line;
use crate::target::system_resolver;
use crate::{Target, WebError};

const MOST_RESULTS: usize = 8;

#[derive(Deserialize)]
struct Answer {
    results: Vec<Hit>,
    #[serde(default)]
    unresponsive_engines: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Hit {
    url: Option<String>,
    title: Option<String>,
    content: Option<String>,
}

/// A query that is ready to send.
pub struct Search {
    target: Target,
    proxy: Option<Url>,
}

impl Search {
    /// `None` if no SearXNG is configured.
    pub fn new(query: &str, settings: &WebSettings) -> Option<Self> {
        let target = Target::configured(query_url(settings.search_url.as_ref()?, query));
        Some(Self { target, proxy: settings.proxy.clone() })
    }

    pub fn origin(&self) -> String {
        origin(self.target.url())
    }

    pub fn authority(&self) -> &str {
        self.target.authority()
    }

    /// The best results as a Markdown list, which is empty if there are none.
    pub async fn run(self) -> Result<String, WebError> {
        let (url, deadline) = (self.target.url(), Instant::now() + TIME_LIMIT);
        let request = async {
            let route = self.target.route(self.proxy.as_ref(), &system_resolver).await?;
            get(url, route, "application/json").await
        };
        let response =
            timeout_at(deadline, request).await.map_err(|_| silent(url, TIME_LIMIT))??;
        let (host, status) = (self.origin(), response.status().as_u16());
        let answer: Answer = match status {
            403 => return Err(WebError::SearchForbidden(host)),
            429 => return Err(WebError::SearchLimited(host)),
            _ => serde_json::from_slice(&read_body(response, deadline).await.0)
                .map_err(|_| WebError::NotSearxng { host, status })?,
        };
        let items: Vec<_> = answer.results.iter().filter_map(item).take(MOST_RESULTS).collect();
        match answer.unresponsive_engines.len() {
            failed @ 1.. if items.is_empty() => Err(WebError::EnginesFailed(failed)),
            _ => Ok(items.join("\n")),
        }
    }
}

/// The setting may name the instance or its `/search`, and may hold parameters of its own.
fn query_url(server: &Url, query: &str) -> Url {
    let mut url = server.clone();
    let path = server.path().trim_end_matches('/');
    url.set_path(&format!("{}/search", path.strip_suffix("/search").unwrap_or(path)));
    url.query_pairs_mut().append_pair("q", query).append_pair("format", "json");
    url
}

fn item(hit: &Hit) -> Option<String> {
    let url = Url::parse(hit.url.as_ref().filter(|url| url.len() <= 1024)?).ok()?;
    let short = |text: &Option<String>, most| -> String {
        one_line(text.as_deref().unwrap_or_default()).chars().take(most).collect()
    };
    let item = format!("- {}\n  {url}\n  {}", short(&hit.title, 150), short(&hit.content, 400));
    matches!(url.scheme(), "http" | "https").then(|| item.trim_end().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_query_goes_to_the_search_path_of_the_instance() {
        for (server, expected) in [
            ("http://s.test", "http://s.test/search?q=a+%26b&format=json"),
            ("http://s.test/x/search/?l=de", "http://s.test/x/search?l=de&q=a+%26b&format=json"),
        ] {
            assert_eq!(query_url(&server.parse().expect(server), "a &b").as_str(), expected);
        }
    }
}
