//! A scripted model server that refuses what real providers refuse.
//!
//! It speaks every dialect on one loopback port and shares no code with the product, so it judges
//! requests independently. A refused request, a request that has no reply, or a reply that nobody
//! asked for fails the test when the server is dropped.

mod anthropic;
mod bedrock;
mod chat;
mod gate;
mod gemini;
pub(crate) mod http;
mod ollama;
pub(crate) mod reply;
mod request;
mod responses;
mod rules;
mod serve;
mod sigv4;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::VecDeque;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use bedrock::{frame_headers, sealed};
pub use gate::Gate;
pub use reply::Reply;
pub use request::{Call, Request, Turn};
pub use wire::Dialect;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct ModelServer {
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

type Responder = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    script: VecDeque<Reply>,
    responder: Option<Responder>,
    requests: Vec<Request>,
    refusals: Vec<String>,
    issued: rules::Issued,
    key: Option<String>,
    stopped: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ModelServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("a bound address");
        let shared = Arc::new(Shared::default());
        let for_thread = Arc::clone(&shared);
        std::thread::spawn(move || serve::accept(&listener, &for_thread));
        Self { address, shared }
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// The `base_url` of the dialects that are served under `/v1`.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// A `base_url` at which Chat Completions and Responses follow the rules of this built-in
    /// provider.
    pub fn vendor_url(&self, vendor: &str) -> String {
        format!("http://{}/{vendor}/v1", self.address)
    }

    /// Settings with the providers `chat` and `claude`, each with the models `small` and `large`.
    /// The default is `chat/small`. Put top-level keys before this text, and tables after it.
    pub fn config_toml(&self) -> String {
        self.config_with("")
    }

    /// As [`Self::config_toml`], but from now on every request must carry `key`, which the
    /// settings read from `variable`.
    pub fn config_toml_with_key(&self, variable: &str, key: &str) -> String {
        self.shared.lock().key = Some(key.to_owned());
        self.config_with(&format!("api_key_env = \"{variable}\"\n"))
    }

    fn config_with(&self, extra: &str) -> String {
        let [chat, claude] = [Dialect::Chat, Dialect::Anthropic].map(|d| self.provider_toml(d));
        format!("model = \"chat/small\"\n{chat}{extra}{claude}{extra}")
    }

    /// The table of [`Dialect::provider`], with the models `small` and `large`. More of its keys
    /// may follow.
    pub fn provider_toml(&self, dialect: Dialect) -> String {
        let wire::Wire { provider, name, root, .. } = dialect.wire();
        format!(
            "\n[providers.{provider}]\ndialect = \"{name}\"\nbase_url = \"http://{}{root}\"\n\
             models = [\"small\", \"large\"]\n",
            self.address
        )
    }

    /// Queues replies: one for each request, in order, whatever its dialect.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.shared.lock().script.extend(replies);
    }

    /// Answers the requests that come while the script is empty.
    pub fn respond_with(&self, responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.shared.lock().responder = Some(Arc::new(responder));
    }

    /// Forgets the replies still queued, for a test that ends a turn early on purpose.
    pub fn discard_script(&self) {
        self.shared.lock().script.clear();
    }

    /// The accepted requests for a completion, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.lock().requests.clone()
    }

    /// As [`Self::requests`], and forgets them, so that a long run does not fill memory.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.lock().requests)
    }

    #[track_caller]
    pub fn last_request(&self) -> Request {
        self.requests().pop().expect("the model server got no request")
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) -> Vec<Request> {
        let (state, _) = (self.shared.changed)
            .wait_timeout_while(self.shared.lock(), PATIENCE, |state| state.requests.len() < count)
            .unwrap_or_else(PoisonError::into_inner);
        let requests = state.requests.clone();
        drop(state);
        assert!(requests.len() >= count, "got {} of {count} requests", requests.len());
        requests
    }

    /// Why requests were refused. Taking the reasons keeps them from failing the test.
    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().refusals)
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        state.stopped = true;
        let (refusals, unused) = (std::mem::take(&mut state.refusals), state.script.len());
        drop(state);
        // Wakes the thread in `accept`, so that it sees `stopped`.
        let _ = TcpStream::connect(self.address);

        if std::thread::panicking() {
            refusals.iter().for_each(|reason| eprintln!("the model server refused: {reason}"));
            return;
        }
        assert!(refusals.is_empty(), "the model server refused: {refusals:#?}");
        assert!(unused == 0, "{unused} scripted replies were never asked for");
    }
}
