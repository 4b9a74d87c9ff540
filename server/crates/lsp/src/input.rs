//! Standard input, read so that others can wait for everything that the editor has sent so far.
//!
//! A question over the link travels apart from the keystrokes before it, and could overtake them.
//! So input is read on the runtime's own thread: each byte is either counted here or still in the
//! kernel, which can count it too.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;

/// Stands in for the count where the system gives none.
const UNCOUNTED_DELAY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Default)]
struct Progress {
    read: u64,
    handled: u64,
}

/// Its reader must handle what it has read before it reads again.
pub(crate) struct Input {
    source: Box<dyn AsyncRead + Unpin>,
    progress: watch::Sender<Progress>,
}

#[derive(Clone)]
pub(crate) struct Backlog {
    progress: watch::Receiver<Progress>,
    count_unread: Option<fn() -> io::Result<u64>>,
}

pub(crate) fn open() -> (Input, Backlog) {
    let (progress, watched) = watch::channel(Progress::default());
    #[cfg(unix)]
    if let Some(pipe) = pipe::Pipe::stdin() {
        let backlog = Backlog { progress: watched, count_unread: Some(pipe::count_unread) };
        return (Input { source: Box::new(pipe), progress }, backlog);
    }
    let backlog = Backlog { progress: watched, count_unread: None };
    (Input { source: Box::new(tokio::io::stdin()), progress }, backlog)
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.progress.send_if_modified(|it| std::mem::replace(&mut it.handled, it.read) != it.read);
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.source).poll_read(context, buffer))?;
        self.progress.send_modify(|it| it.read += (buffer.filled().len() - before) as u64);
        Poll::Ready(Ok(()))
    }
}

impl Backlog {
    /// Waits until every message that the editor has sent by now is in the main loop's queue.
    pub(crate) async fn cleared(&mut self) {
        let unread = self.count_unread.and_then(|count| count().ok());
        if unread.is_none() {
            tokio::time::sleep(UNCOUNTED_DELAY).await;
        }
        let sent = self.progress.borrow().read + unread.unwrap_or(0);
        // Fails only when the server is ending.
        _ = self.progress.wait_for(|it| it.handled >= sent).await;
    }
}

#[cfg(unix)]
mod pipe {
    use std::io::{IsTerminal, Stdin, stdin};

    use tokio::io::Interest;
    use tokio::io::unix::AsyncFd;

    use super::{AsyncRead, Context, Pin, Poll, ReadBuf, io, ready};

    /// Stays in blocking mode, since the mode is shared with whoever else holds the pipe.
    pub(super) struct Pipe(AsyncFd<Stdin>);

    impl Pipe {
        /// None if standard input is a file or a terminal.
        pub(super) fn stdin() -> Option<Self> {
            if stdin().is_terminal() || count_unread().is_err() {
                return None;
            }
            // SAFETY: this process never closes or replaces its standard input.
            #[expect(unsafe_code, reason = "tokio has no safe way to watch a blocking descriptor")]
            let registered =
                unsafe { AsyncFd::register_with_interest(stdin(), Interest::READABLE) };
            registered.ok().map(Self)
        }
    }

    pub(super) fn count_unread() -> io::Result<u64> {
        Ok(rustix::io::ioctl_fionread(stdin())?)
    }

    impl AsyncRead for Pipe {
        fn poll_read(
            self: Pin<&mut Self>,
            context: &mut Context<'_>,
            buffer: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<()>> {
            loop {
                let mut readiness = ready!(self.0.poll_read_ready(context))?;
                if count_unread()? > 0 || readiness.ready().is_read_closed() {
                    let read = rustix::io::read(self.0.get_ref(), buffer.initialize_unfilled())?;
                    buffer.advance(read);
                    return Poll::Ready(Ok(()));
                }
                readiness.clear_ready();
            }
        }
    }
}
