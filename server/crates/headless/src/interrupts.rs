//! What ends a command from outside: a signal, or its time running out.

use std::future::pending;
use std::num::NonZeroU64;
use std::time::Duration;
use std::{io, process, thread};

use cowrite_protocol::run::RunStop;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{Instant, sleep_until};

use crate::failure::Status;
use crate::streams::open_write;

/// How long a write may hold up the end, once there has been a signal.
const STALLED_AFTER: Duration = Duration::from_secs(2);

pub(crate) struct Interrupts {
    #[cfg(unix)]
    signals: [Signal; 2],
    deadline: Option<Instant>,
}

impl Interrupts {
    pub(crate) fn watch(seconds: Option<NonZeroU64>) -> io::Result<Self> {
        thread::Builder::new().spawn(exit_if_stalled)?;
        Self::listen(seconds)
    }

    fn listen(seconds: Option<NonZeroU64>) -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            signals: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?],
            deadline: seconds
                .and_then(|seconds| Instant::now().checked_add(Duration::from_secs(seconds.get()))),
        })
    }

    pub(crate) async fn next(&mut self) -> RunStop {
        let deadline = self.deadline;
        let expired = async move {
            match deadline {
                Some(deadline) => sleep_until(deadline).await,
                None => pending().await,
            }
        };
        tokio::select! {
            () = self.signalled() => RunStop::Cancelled,
            () = expired => RunStop::TimeLimit,
        }
    }

    #[cfg(unix)]
    async fn signalled(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    #[cfg(not(unix))]
    async fn signalled(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            pending().await
        }
    }
}

/// A reader that takes nothing, such as a pager, keeps the runtime from hearing any signal. Exiting
/// is safe then: what is shown has been stored, and child processes end with this one.
fn exit_if_stalled() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _context = runtime.enter();
    runtime.block_on(Interrupts::listen(None)?.signalled());
    loop {
        let write = open_write();
        thread::sleep(STALLED_AFTER);
        if write.is_some() && write == open_write() {
            process::exit(Status::Cancelled as i32);
        }
    }
}
