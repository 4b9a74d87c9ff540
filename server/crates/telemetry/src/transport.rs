//! Posts to the collector from the SDK's threads, so that no session's runtime ever waits for it.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use cowrite_net::{Route, client_builder, root_cause};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use reqwest::{Client, Url, redirect};
use tokio::runtime::{self, Runtime};

const TIMEOUT: Duration = Duration::from_secs(5);
/// The runtime runs only during a post, so it does not see an idle connection close.
const REUSE_FOR: Duration = Duration::from_secs(2);

pub(crate) struct Transport {
    endpoint: Url,
    /// Made at the first post, since it reads the system's certificates.
    client: OnceLock<Result<(Runtime, Client), String>>,
    has_warned: AtomicBool,
}

impl Transport {
    pub(crate) fn new(endpoint: Url) -> Self {
        Self { endpoint, client: OnceLock::new(), has_warned: AtomicBool::new(false) }
    }

    fn connect(&self) -> Result<(Runtime, Client), String> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| error.to_string())?;
        let builder = client_builder()
            .timeout(TIMEOUT)
            .pool_idle_timeout(REUSE_FOR)
            // The headers may hold a token.
            .redirect(redirect::Policy::none());
        let client = Route::default().client(builder, &self.endpoint).map_err(|bad| bad.problem)?;
        Ok((runtime, client))
    }

    fn post(&self, request: Request<Bytes>) -> Result<(), String> {
        let (runtime, client) = self.client.get_or_init(|| self.connect()).as_ref()?;
        let (head, body) = request.into_parts();
        let request = client.post(head.uri.to_string()).headers(head.headers).body(body);
        let status = runtime.block_on(async { request.send().await }).map_err(root_cause)?.status();
        if !status.is_success() {
            return Err(format!("it answered {status}"));
        }
        tracing::debug!("the collector took {}", head.uri.path());
        Ok(())
    }
}

#[async_trait]
impl HttpClient for Transport {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let posted = self.post(request);
        if let Err(problem) = &posted
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            tracing::warn!(
                "Cannot send telemetry to {}: {problem}. `telemetry.endpoint` must name an \
                 OTLP/HTTP receiver, usually on port 4318.",
                self.endpoint.origin().ascii_serialization()
            );
        }
        posted?;
        Ok(Response::new(Bytes::new()))
    }
}

/// The address may hold a password.
impl fmt::Debug for Transport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Transport(..)")
    }
}
