//! The folder on a server that holds a release. Nothing is fetched from it unencrypted, unless it
//! is on this machine: a checksum proves little if both it and the package can be altered.

use std::time::Duration;

use cowrite_net::{Route, body_within, client_builder, is_loopback, root_cause};
use reqwest::Client;
use reqwest::redirect::Policy;
use url::Url;

use crate::UpdateError;

/// The release workflow sets it. A build from source has none.
const BUILT_IN: Option<&str> = option_env!("COWRITE_BUILT_IN_UPDATE_URL");
const SILENCE_LIMIT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;

pub struct Source {
    folder: Url,
    client: Client,
}

impl Source {
    /// At `given`, or else at `COWRITE_UPDATE_URL`, or else where this build was published.
    pub fn new(given: Option<&str>) -> Result<Self, UpdateError> {
        let variable = std::env::var("COWRITE_UPDATE_URL").ok().filter(|it| !it.is_empty());
        let address = given.or(variable.as_deref()).or(BUILT_IN).ok_or(UpdateError::NoAddress)?;
        let folder = Url::parse(address).ok().filter(is_safe).ok_or(UpdateError::BadAddress)?;
        let is_local = is_loopback(&folder);
        let redirects = Policy::custom(move |attempt| {
            let next = attempt.url();
            if next.scheme() != "https" && !(is_local && is_safe(next)) {
                attempt.error("it redirects to an address without https")
            } else if attempt.previous().len() > MAX_REDIRECTS {
                attempt.error("it redirects too often")
            } else {
                attempt.follow()
            }
        });
        let builder = client_builder()
            .connect_timeout(SILENCE_LIMIT)
            .read_timeout(SILENCE_LIMIT)
            .redirect(redirects);
        let client = Route::default()
            .client(builder, &folder)
            .map_err(|bad| UpdateError::Fetch { address: shown(&folder), problem: bad.problem })?;
        Ok(Self { folder, client })
    }

    pub(crate) async fn fetch(&self, name: &str, max_mb: usize) -> Result<Vec<u8>, UpdateError> {
        let failed = |problem| UpdateError::Fetch { address: self.address_of(name), problem };
        let sent = self.client.get(self.url_of(name)).send().await;
        let response = sent.map_err(root_cause).map_err(failed)?;
        if !response.status().is_success() {
            return Err(failed(format!("the server answered {}", response.status())));
        }
        let body = body_within(response, max_mb * 1_000_000).await;
        let body = body.map_err(root_cause).map_err(failed)?;
        body.ok_or_else(|| failed(format!("it is larger than {max_mb} MB")))
    }

    /// For a message.
    pub(crate) fn address_of(&self, name: &str) -> String {
        shown(&self.url_of(name))
    }

    /// The name is one segment whatever it holds, so a manifest cannot lead to another place.
    fn url_of(&self, name: &str) -> Url {
        let mut url = self.folder.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push(name);
        }
        url
    }
}

fn is_safe(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// Without the password or the token that a private mirror's address may hold.
fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}
