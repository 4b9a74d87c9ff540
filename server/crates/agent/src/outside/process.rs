//! Another agent's process. Its whole tree ends when this is dropped, or when Cowrite dies.

use std::time::Duration;

use cowrite_providers::{Message, Providers};
use cowrite_shell::{Environment, server_command};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::peer::{Peer, PeerError};
use super::roster;
use super::serve::Served;
use crate::desk::Desk;
use crate::error::AgentError;

/// How many Cowrites stand above this one. It stops one whose agent is itself.
const DEPTH_VARIABLE: &str = "COWRITE_AGENT_DEPTH";
const MAX_DEPTH: u32 = 3;
/// `npx` may have to download the agent first.
const START_WITHIN: Duration = Duration::from_secs(120);
const LAST_WORDS_BYTES: usize = 1000;
const LAST_WORDS_WITHIN: Duration = Duration::from_secs(2);

pub(super) struct Process {
    pub(super) name: String,
    pub(super) peer: Box<dyn Peer>,
    /// The part of the conversation that it has been told, or has said.
    pub(super) known: Vec<Message>,
    pub(super) served: Served,
    /// What it has cost, as far as that has been counted.
    pub(super) cost: f64,
    last_words: JoinHandle<String>,
}

impl Process {
    pub(super) async fn start(name: &str, desk: &Desk) -> Result<Self, AgentError> {
        let agent = roster::find(name, &desk.session)?;
        let cannot =
            |why: String| AgentError::Outside(format!("Cannot start `agent/{name}`: {why}"));
        let depth = std::env::var(DEPTH_VARIABLE).ok().and_then(|depth| depth.parse().ok());
        let depth: u32 = depth.unwrap_or(0);
        if depth >= MAX_DEPTH {
            return Err(cannot(format!(
                "agents are already nested {MAX_DEPTH} deep. Give the inner Cowrite a model of its own."
            )));
        }
        let (settings, project) = (desk.settings(), desk.workspace().project());
        let keys = Providers::new(settings).key_variables();
        let environment = Environment::for_child(&settings.commands.env, &keys).await;
        let mut child = server_command(&agent.command, &environment)
            .and_then(|mut command| {
                command.args(&agent.args).envs(&agent.env).current_dir(project.cwd());
                command.env(DEPTH_VARIABLE, (depth + 1).to_string()).spawn()
            })
            .map_err(|error| cannot(format!("{error}. Try again.")))?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(AgentError::Panicked);
        };
        let mut process = Self {
            name: name.into(),
            peer: (desk.session.agent.dial)(input, output),
            known: Vec::new(),
            served: Served::default(),
            cost: 0.0,
            last_words: tokio::spawn(async move { tokio::join!(tail(errors), child.wait()).0 }),
        };
        let silent = || PeerError::Lost(format!("did not answer in {} s", START_WITHIN.as_secs()));
        let opened = timeout(START_WITHIN, process.peer.open(project)).await;
        match opened.unwrap_or_else(|_| Err(silent())) {
            Ok(()) => Ok(process),
            Err(error) => Err(process.end(error).await),
        }
    }

    /// Ends it after a failure, which is put in words for the user.
    pub(super) async fn end(self, error: PeerError) -> AgentError {
        let Self { name, peer, last_words, .. } = self;
        drop(peer);
        AgentError::Outside(match error {
            PeerError::SignedOut => format!(
                "`agent/{name}` is not signed in. Sign in with its own program, or give its key in \
                 `[agents.{name}] env`, and send the prompt again."
            ),
            PeerError::Failed(message) => return failure(&name, &message),
            PeerError::Lost(how) => {
                let words = timeout(LAST_WORDS_WITHIN, last_words).await.ok().and_then(Result::ok);
                let words = words.filter(|words| !words.is_empty());
                format!(
                    "`agent/{name}` {how}. Check that its command runs an ACP agent; `/retry` \
                     starts it again.{}",
                    words.map(|words| format!(" It last printed: {words}")).unwrap_or_default()
                )
            }
        })
    }
}

pub(super) fn failure(name: &str, message: &str) -> AgentError {
    let message = message.trim_end_matches('.');
    AgentError::Outside(format!(
        "`agent/{name}` failed: {message}. Use `/retry`, or choose a model."
    ))
}

async fn tail(mut errors: ChildStderr) -> String {
    let (mut kept, mut piece) = (Vec::new(), [0; 4096]);
    while let Ok(count @ 1..) = errors.read(&mut piece).await {
        kept.extend_from_slice(&piece[..count]);
        kept.drain(..kept.len().saturating_sub(LAST_WORDS_BYTES));
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}
