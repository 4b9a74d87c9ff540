//! What an editor's plugin does for the agent: it hands over diagnostics, saves and reloads.
//!
//! A server's greeting says what its editor serves, so one that serves nothing costs no wait.

use std::path::PathBuf;
use std::time::Duration;

use cowrite_protocol::link::{CheckedFile, Reply, Request};

use super::client::{Buffer, Link, overlaps};

/// Why there are no diagnostics to be had. It never means that there are no errors.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoDiagnostics {
    #[error("no linked editor supplies diagnostics")]
    Unsupported,
    #[error("the editor did not answer in time")]
    Late,
    #[error("the editor could not supply diagnostics ({0})")]
    Failed(String),
}

impl Link {
    pub(crate) async fn diagnostics(
        &self,
        roots: &[PathBuf],
        paths: Option<Vec<PathBuf>>,
        wait: Duration,
    ) -> Result<Vec<CheckedFile>, NoDiagnostics> {
        let mut servers = self.likeliest(roots).await.into_iter();
        let (address, connection, _) = servers
            .find(|(.., greeting)| greeting.extensions.diagnostics && overlaps(greeting, roots))
            .ok_or(NoDiagnostics::Unsupported)?;
        let request = Request::Diagnostics { paths, wait_ms: wait.as_millis() as u64 };
        match self.request(&address, connection, request).await {
            Ok(Reply::Diagnostics { files }) => Ok(files),
            Ok(Reply::Refused { reason }) => Err(NoDiagnostics::Failed(reason)),
            _ => Err(NoDiagnostics::Late),
        }
    }

    /// Asks the editor that holds each buffer. Whether it did save shows in the next lookup.
    pub(crate) async fn save(&self, mut buffers: Vec<Buffer>) {
        buffers.sort_by(|one, other| one.address.cmp(&other.address));
        for held in buffers.chunk_by(|one, other| one.address == other.address) {
            let address = &held[0].address;
            if let Ok((connection, greeting)) = self.greet(address).await
                && greeting.extensions.save
            {
                let paths = held.iter().map(|buffer| buffer.path.clone()).collect();
                _ = self.request(address, connection, Request::Save { paths }).await;
            }
        }
    }

    /// Only a hint: an editor that misses it is found to lag at the next lookup.
    pub(crate) async fn reload(&self, roots: &[PathBuf], paths: &[PathBuf]) {
        for (address, connection, greeting) in self.likeliest(roots).await {
            if greeting.extensions.reload && overlaps(&greeting, roots) {
                let request = Request::Reload { paths: paths.to_vec() };
                _ = self.request(&address, connection, request).await;
            }
        }
    }
}
