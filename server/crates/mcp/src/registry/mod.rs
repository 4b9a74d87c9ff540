//! The MCP registry's API, version 0.1: finding servers, and reading one's entry.
//!
//! Anyone can publish there, so an entry is a stranger's text. Nothing here saves or runs it.

mod entry;

use std::time::Duration;

use cowrite_config::Settings;
use cowrite_net::{Route, body_within, client_builder, root_cause};
pub use entry::Entry;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";
const TIME_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_BODY: usize = 8 << 20;
const LARGEST_PAGE: usize = 100;
const MOST_PAGES: usize = 20;

pub struct Registry {
    base: Url,
}

pub struct Found {
    pub entries: Vec<Entry>,
    pub has_more: bool,
}

impl Registry {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let base = settings.mcp_registry.clone().map_or_else(|| Url::parse(OFFICIAL), Ok);
        Ok(Self { base: base.map_err(|error| error.to_string())? })
    }

    /// The newest version of each server whose name contains `text`.
    pub async fn search(&self, text: &str, limit: usize) -> Result<Found, String> {
        let (mut entries, mut cursor) = (Vec::new(), None::<String>);
        for _ in 0..MOST_PAGES {
            let mut url = self.url(&[]);
            url.query_pairs_mut()
                .append_pair("search", text)
                .append_pair("version", "latest")
                .append_pair("limit", &limit.min(LARGEST_PAGE).to_string())
                .extend_pairs(cursor.iter().map(|cursor| ("cursor", cursor)));
            let page = self.get(url).await?.unwrap_or_default();
            let listed = page["servers"].as_array();
            let listed = listed.ok_or_else(|| self.fault("it gives no list of servers"))?;
            // One malformed entry should not hide the others.
            entries.extend(listed.iter().filter_map(entry));
            let next = page["metadata"]["nextCursor"].as_str();
            let is_new = |next: &&str| !next.is_empty() && Some(*next) != cursor.as_deref();
            cursor = next.filter(is_new).map(str::to_owned);
            if cursor.is_none() || entries.len() >= limit {
                break;
            }
        }
        let has_more = cursor.is_some() || entries.len() > limit;
        entries.truncate(limit);
        Ok(Found { entries, has_more })
    }

    /// The newest version of the server with this whole name, unless it was deleted.
    pub async fn entry(&self, name: &str) -> Result<Option<Entry>, String> {
        Ok(self.get(self.url(&[name, "versions", "latest"])).await?.as_ref().and_then(entry))
    }

    fn url(&self, below: &[&str]) -> Url {
        let mut url = self.base.clone();
        let has_version = url.path().trim_end_matches('/').ends_with("/v0.1");
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend((!has_version).then_some("v0.1"));
            path.push("servers").extend(below);
        }
        url
    }

    /// `None` for a 404.
    async fn get(&self, url: Url) -> Result<Option<Value>, String> {
        let base = self.base.clone();
        let build = move || Route::default().client(client_builder().timeout(TIME_LIMIT), &base);
        let client = tokio::task::spawn_blocking(build).await;
        let client = client.map_err(|error| self.fault(&error.to_string()))?;
        let client = client.map_err(|bad| self.fault(&bad.problem))?;
        let failed = |error| self.fault(&root_cause(error));
        let response = client.get(url).send().await.map_err(failed)?;
        match response.status().as_u16() {
            200..300 => {}
            404 => return Ok(None),
            status => return Err(self.fault(&format!("it answers HTTP {status}"))),
        }
        let body = body_within(response, LONGEST_BODY).await.map_err(failed)?;
        let body = body.ok_or_else(|| self.fault("its answer is too long"))?;
        serde_json::from_slice(&body).map(Some).map_err(|_| self.fault("its answer is not JSON"))
    }

    fn fault(&self, problem: &str) -> String {
        format!(
            "Cannot use the MCP registry at {}: {problem}. Check the network, the proxy and the \
             setting `mcp_registry`.",
            self.base.host_str().unwrap_or_default()
        )
    }
}

fn entry(item: &Value) -> Option<Entry> {
    let status = item["_meta"]["io.modelcontextprotocol.registry/official"]["status"].as_str();
    let mut entry = Entry::deserialize(&without_nulls(&item["server"])).ok()?;
    entry.is_deprecated = status == Some("deprecated");
    (status != Some("deleted")).then_some(entry)
}

/// Registries write `null` for an empty list.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(fields) => (fields.iter().filter(|(_, value)| !value.is_null()))
            .map(|(key, value)| (key.clone(), without_nulls(value)))
            .collect(),
        other => other.clone(),
    }
}
