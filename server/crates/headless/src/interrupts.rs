//! What ends a command from outside: a signal, or its time running out.

use std::future::pending;
use std::io;
use std::num::NonZeroU64;
use std::time::Duration;

use cowrite_protocol::run::RunStop;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{Instant, sleep_until};

pub(crate) struct Interrupts {
    #[cfg(unix)]
    signals: [Signal; 2],
    deadline: Option<Instant>,
}

impl Interrupts {
    pub(crate) fn watch(seconds: Option<NonZeroU64>) -> io::Result<Self> {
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
