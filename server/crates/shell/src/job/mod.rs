//! A running command, as the agent sees it. Every command is a [`Job`], waited for or not.
//!
//! It runs under a [supervisor](crate::supervisor), and holds neither of our protocol streams.
//! Dropping the job, cancelling its token or losing this process ends its whole tree.

mod clean;
mod log;
mod output;

use std::ffi::OsString;
use std::fmt;
use std::io::{self, PipeReader, Read};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use regex::Regex;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use self::clean::Cleaner;
pub use self::log::Kept;
use self::log::Log;
use self::output::Unread;
use crate::environment::Environment;
use crate::sandbox::{Confined, Confinement};
use crate::supervisor::{self, Role};

/// Longer than a supervisor takes to end any tree, unless something has stopped the supervisor.
const STOP_TIME: Duration = Duration::from_secs(5);
/// A process that escaped its supervisor can hold the pipe open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);
/// The silence after which a program counts as having answered.
const QUIET_TIME: Duration = Duration::from_millis(300);
/// After this much output at once, a wait lets a `GLANCE` pass before it looks again.
const FLOOD_BYTES: usize = 4096;
const GLANCE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Launch {
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    pub environment: Environment,
    /// Without a terminal, the command gets no input.
    pub has_terminal: bool,
    pub confinement: Option<Confinement>,
    /// A folder to make for the whole output, if that is too long to show.
    pub log_folder: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// `blocked` says what the sandbox stopped, if the failure looks like its doing.
    Exited {
        code: i32,
        blocked: Option<String>,
    },
    /// A sentence on a signal, or on a failure to start.
    Abnormal(String),
    Stopped,
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited { code, .. } => write!(formatter, "Exit code {code}."),
            Self::Abnormal(sentence) => formatter.write_str(sentence),
            Self::Stopped => formatter.write_str("Stopped."),
        }
    }
}

/// The disk space that a job's output takes. It outlives the job.
#[derive(Clone, Default)]
pub struct Footprint(Arc<OnceLock<u64>>);

impl Footprint {
    /// `None` while the job runs.
    pub fn final_bytes(&self) -> Option<u64> {
        self.0.get().copied()
    }
}

/// What ends a wait early, besides the job's end.
pub enum Until {
    End,
    /// A match in the unread output.
    Match(Regex),
    /// New output, and then a pause.
    Quiet,
}

/// Output that had not been read: only both ends if it is long.
pub struct Excerpt {
    pub text: String,
    /// Where the rest is, if the text leaves something out and it could be stored.
    pub kept: Option<Kept>,
}

pub struct Job {
    shared: Arc<Shared>,
    input: mpsc::UnboundedSender<String>,
    stop: CancellationToken,
}

#[derive(Default)]
struct Shared {
    footprint: Footprint,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    unread: Unread,
    kept: Option<Kept>,
    ending: Option<Ending>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.send_replace(());
    }
}

impl Job {
    pub async fn start(launch: Launch, cancel: &CancellationToken) -> io::Result<Self> {
        let Launch { mut argv, cwd, mut environment, has_terminal, confinement, log_folder } =
            launch;
        if has_terminal && cfg!(unix) {
            argv.splice(..0, supervisor::prefix(Role::Attach)?);
        }
        let mut confined = None;
        if let Some(confinement) = confinement {
            let cwd = cwd.clone();
            let wrapped = spawn_blocking(move || confinement.wrap(&argv, &cwd)).await??;
            argv = wrapped.argv.clone();
            environment.extend(wrapped.env.clone());
            confined = Some(wrapped);
        }
        if cancel.is_cancelled() {
            return Err(io::Error::other("the user cancelled it"));
        }
        let role = if has_terminal { Role::Terminal } else { Role::Piped };
        argv.splice(..0, supervisor::prefix(role)?);

        let (pipe, output) = io::pipe()?;
        let supervisor = Command::new(&argv[0])
            .args(&argv[1..])
            .current_dir(cwd)
            .env_clear()
            .envs(environment.variables())
            .stdin(Stdio::piped())
            .stdout(output)
            .stderr(Stdio::piped())
            .spawn()?;

        let shared = Arc::new(Shared::default());
        let drained = collect(pipe, Cleaner::new(has_terminal), log_folder, shared.clone())?;
        let (input, typed) = mpsc::unbounded_channel();
        let job = Self { shared: shared.clone(), input, stop: cancel.child_token() };
        let ended = follow(supervisor, typed, job.stop.clone());
        tokio::spawn(async move { conclude(ended.await, drained, confined, &shared).await });
        Ok(job)
    }

    /// `None` until the whole tree is gone.
    pub fn ending(&self) -> Option<Ending> {
        self.shared.state().ending.clone()
    }

    /// Types into the job's terminal. From now on, only what follows can satisfy a wait.
    pub fn type_in(&self, text: String) {
        self.shared.state().unread.search_from_here();
        let _ = self.input.send(text);
    }

    /// Says whether `until` came about within `limit`. `progress` gets the output meanwhile, or
    /// the end of it during a flood. Dropping the future leaves the job running.
    pub async fn wait(
        &self,
        until: &Until,
        limit: Duration,
        mut progress: impl FnMut(&str),
    ) -> bool {
        let deadline = Instant::now() + limit;
        let mut changed = self.shared.changed.subscribe();
        self.shared.state().unread.search_for(match until {
            Until::Match(pattern) => Some(pattern.clone()),
            Until::End | Until::Quiet => None,
        });
        loop {
            changed.mark_unchanged();
            let (fresh, has_match, has_news, has_ended) = {
                let State { unread, ending, .. } = &mut *self.shared.state();
                (unread.take_fresh(), unread.has_match(), unread.has_news(), ending.is_some())
            };
            if !fresh.is_empty() {
                progress(&fresh);
            }
            if has_match || has_ended {
                return has_match || !matches!(until, Until::Match(_));
            }
            let quiet = (matches!(until, Until::Quiet) && has_news)
                .then(|| Instant::now() + QUIET_TIME)
                .filter(|quiet| *quiet < deadline);
            if Instant::now() >= deadline
                || timeout_at(quiet.unwrap_or(deadline), changed.changed()).await.is_err()
            {
                return quiet.is_some();
            }
            if fresh.len() > FLOOD_BYTES {
                sleep(GLANCE).await;
            }
        }
    }

    pub fn take_output(&self) -> Excerpt {
        let mut state = self.shared.state();
        let (text, is_whole) = state.unread.take();
        Excerpt { text, kept: state.kept.clone().filter(|_| !is_whole) }
    }

    /// Where the output is stored, if it is long.
    pub fn kept(&self) -> Option<Kept> {
        self.shared.state().kept.clone()
    }

    pub fn footprint(&self) -> Footprint {
        self.shared.footprint.clone()
    }

    /// Ends the whole tree, and waits until it is gone.
    pub async fn stop(&self) -> Ending {
        self.stop.cancel();
        self.wait(&Until::End, STOP_TIME + 2 * DRAIN_TIME, |_| {}).await;
        self.ending().unwrap_or(Ending::Stopped)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

/// Feeds the supervisor until it exits, or until `stop` closes its stdin.
async fn follow(
    mut supervisor: Child,
    mut typed: mpsc::UnboundedReceiver<String>,
    stop: CancellationToken,
) -> Ending {
    let mut lifeline = supervisor.stdin.take();
    let feed = async {
        while let (Some(text), Some(lifeline)) = (typed.recv().await, &mut lifeline) {
            let _ = lifeline.write_all(text.as_bytes()).await;
        }
        stop.cancelled().await;
    };
    let has_exited = tokio::select! {
        biased;
        _ = supervisor.wait() => true,
        () = stop.cancelled() => false,
        () = feed => false,
    };
    drop(lifeline);
    if !has_exited {
        if timeout(STOP_TIME, supervisor.wait()).await.is_err() {
            let _ = supervisor.start_kill();
        }
        return Ending::Stopped;
    }
    match supervisor.wait_with_output().await {
        Ok(end) => match (end.status.code(), String::from_utf8_lossy(&end.stderr).trim()) {
            (Some(code), "") => Ending::Exited { code, blocked: None },
            (None, "") => Ending::Abnormal(format!("Its supervisor ended by {}.", end.status)),
            (_, sentence) => Ending::Abnormal(sentence.to_owned()),
        },
        Err(error) => Ending::Abnormal(format!("Lost track of the command: {error}.")),
    }
}

async fn conclude(
    mut ending: Ending,
    drained: oneshot::Receiver<()>,
    confined: Option<Confined>,
    shared: &Shared,
) {
    let _ = timeout(DRAIN_TIME, drained).await;
    // The sandbox is taken down here, before anyone hears of the end.
    if let Some(confined) = confined
        && let Ending::Exited { code, blocked } = &mut ending
        && *code != 0
    {
        let (output, _) = shared.state().unread.excerpt();
        *blocked = confined.blocked(&output);
    }
    shared.update(|state| {
        let _ = shared.footprint.0.set(state.kept.as_ref().map_or(0, |kept| kept.bytes));
        state.ending = Some(ending);
    });
}

/// Reads the output to its end, on a plain thread because a runtime's shutdown would wait for a
/// blocking task.
fn collect(
    mut pipe: PipeReader,
    mut cleaner: Cleaner,
    log_folder: Option<PathBuf>,
    shared: Arc<Shared>,
) -> io::Result<oneshot::Receiver<()>> {
    let (done, drained) = oneshot::channel();
    let mut log = log_folder.map(Log::new);
    let mut pass_on = move |text: String| {
        let kept = log.as_mut().and_then(|log| log.push(&text));
        shared.update(|state| {
            state.unread.push(&text);
            state.kept = kept;
        });
    };
    std::thread::Builder::new().name("command output".into()).spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Ok(count @ 1..) => pass_on(cleaner.push(&buffer[..count])),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        pass_on(cleaner.finish());
        let _ = done.send(());
    })?;
    Ok(drained)
}
