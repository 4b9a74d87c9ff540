//! What a transport knows beyond the messages: how it ended, and what the server last printed.

use std::collections::VecDeque;
use std::future::pending;
use std::time::Duration;

use cowrite_config::{ServerSettings, redact};
use rmcp::model::ProgressToken;
use tokio::sync::{Notify, broadcast, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::oauth::has_own_key;

const KEPT_LINES: usize = 8;
const LINE_CHARS: usize = 300;
const QUOTED_CHARS: usize = 2000;
const LAST_WORDS_WITHIN: Duration = Duration::from_secs(2);
/// Shorter values are switches and names, which would match ordinary words.
const SHORTEST_CREDENTIAL: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    Unauthorised,
    Other(String),
}

impl Trouble {
    pub(crate) fn new(clause: impl AsRef<str>) -> Self {
        Self::Other(format!("{}.", clause.as_ref().trim_end_matches('.')))
    }
}

pub(crate) struct Link {
    /// Stops the transport's tasks.
    pub(crate) ended: CancellationToken,
    pub(crate) lists_changed: Notify,
    pub(crate) progress: broadcast::Sender<(ProgressToken, String)>,
    loss: watch::Sender<Option<Trouble>>,
    unreadable: watch::Sender<&'static str>,
    printed: watch::Sender<VecDeque<String>>,
    credentials: Vec<String>,
    has_own_key: bool,
}

impl Link {
    pub(crate) fn new(settings: &ServerSettings) -> Self {
        let values = settings.env.values().chain(settings.headers.values());
        let credentials = values
            .map(|value| value.trim_start_matches("Bearer ").to_owned())
            .filter(|value| value.len() >= SHORTEST_CREDENTIAL && !value.starts_with('/'));
        Self {
            ended: CancellationToken::new(),
            lists_changed: Notify::new(),
            progress: broadcast::Sender::new(64),
            loss: Default::default(),
            unreadable: Default::default(),
            printed: Default::default(),
            credentials: credentials.collect(),
            has_own_key: has_own_key(settings),
        }
    }

    /// Runs a task for as long as the connection is wanted.
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task));
    }

    /// Marks the connection as lost. The first cause stands.
    pub(super) fn lose(&self, trouble: Trouble) -> Trouble {
        self.loss.send_modify(|loss| _ = loss.get_or_insert(trouble.clone()));
        trouble
    }

    /// What a 401 means. No sign-in helps a server that has a key of its own.
    pub(crate) fn refusal(&self) -> Trouble {
        match self.has_own_key {
            true => Trouble::new("it refuses its `Authorization` header. Correct the key there"),
            false => Trouble::Unauthorised,
        }
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.loss.borrow().is_some()
    }

    pub(crate) async fn lost(&self) -> Trouble {
        let loss =
            self.loss.subscribe().wait_for(Option::is_some).await.ok().and_then(|l| l.clone());
        match loss {
            Some(trouble) => trouble,
            None => pending().await,
        }
    }

    /// Why the messages stopped. An exit code and the last output come a moment after that.
    pub(crate) async fn closed(&self) -> Trouble {
        let cause = timeout(LAST_WORDS_WITHIN, self.lost()).await;
        cause.unwrap_or_else(|_| self.lose(self.explain("it closed the connection")))
    }

    pub(super) fn report_unreadable(&self, why: &'static str) {
        self.unreadable.send_replace(why);
    }

    pub(crate) async fn next_unreadable(&self) -> Trouble {
        let _ = self.unreadable.subscribe().changed().await;
        Trouble::new(*self.unreadable.borrow())
    }

    pub(super) fn keep_printed(&self, line: &[u8]) {
        let line = self.clean(&String::from_utf8_lossy(line), LINE_CHARS);
        if !line.is_empty() {
            self.printed.send_modify(|lines| {
                lines.push_back(line);
                lines.drain(..lines.len().saturating_sub(KEPT_LINES));
            });
        }
    }

    /// The clause, and what the server last printed.
    pub(crate) fn explain(&self, clause: &str) -> Trouble {
        let lines = Vec::from(self.printed.borrow().clone());
        match lines.is_empty() {
            true => Trouble::new(clause),
            false => Trouble::Other(format!("{clause}. It last printed:\n{}", lines.join("\n"))),
        }
    }

    pub(crate) fn quote(&self, clause: &str, words: &str) -> Trouble {
        Trouble::new(format!("{clause}: {}", self.clean(words, QUOTED_CHARS)))
    }

    /// A server's words, made short and fit to show.
    pub(super) fn clean(&self, words: &str, most_chars: usize) -> String {
        let hide = |text: String, credential: &String| text.replace(credential, redact::MARK);
        let words = self.credentials.iter().fold(redact::text(words.trim()).into_owned(), hide);
        words.chars().map(|c| if c.is_control() { ' ' } else { c }).take(most_chars).collect()
    }
}
