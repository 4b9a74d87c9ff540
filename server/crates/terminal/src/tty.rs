//! The terminal's modes and the process's signals. However the chat ends, the modes are put back.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::{cursor, execute, terminal};

/// Where a terminal knows this protocol, it tells Shift-Enter from Enter. Others ignore it.
const PUSH_KEYBOARD: &[u8] = b"\x1b[>1u";
const POP_KEYBOARD: &[u8] = b"\x1b[<u";
const USUAL_SIZE: (u16, u16) = (80, 24);
pub(crate) const INTERRUPT: i32 = 2;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}

/// Columns and rows. A serial line reports none.
pub(crate) fn size() -> (u16, u16) {
    terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0).unwrap_or(USUAL_SIZE)
}

/// Enters raw mode, and says whether the terminal was someone else's until now.
pub(crate) fn take() -> io::Result<bool> {
    if IS_TAKEN.swap(true, Ordering::SeqCst) {
        return Ok(false);
    }
    terminal::enable_raw_mode()?;
    io::stdout().write_all(PUSH_KEYBOARD)?;
    // The old Windows console has no bracketed paste, and works without.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    Ok(true)
}

/// Errors are ignored: the terminal may be gone, and each step is worth trying anyway.
pub(crate) fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = io::stdout().write_all(POP_KEYBOARD);
        let _ = execute!(io::stdout(), cursor::Show, DisableBracketedPaste);
        let _ = terminal::disable_raw_mode();
    }
}

/// If the chat outlives the panic, its next frame takes the terminal again.
pub(crate) fn give_back_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        let _ = io::stdout().write_all(b"\x1b[J\n");
        report(panic);
    }));
}

/// Returns when the job is continued, which may be in the background.
pub(crate) fn suspend() {
    #[cfg(unix)]
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}

/// Whether another job has the terminal, so that taking it would stop this process.
#[cfg(unix)]
pub(crate) fn is_in_background() -> bool {
    rustix::termios::tcgetpgrp(io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp())
}

#[cfg(not(unix))]
pub(crate) fn is_in_background() -> bool {
    false
}

/// Drops a line that has been begun but not entered.
pub(crate) fn discard_typing() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// The signals that would otherwise end the process at once.
pub(crate) struct Signals {
    #[cfg(unix)]
    streams: Vec<(i32, tokio::signal::unix::Signal)>,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind as Kind, signal};
        let kinds = [Kind::interrupt(), Kind::terminate(), Kind::hangup(), Kind::quit()];
        let streams = kinds.into_iter().map(|kind| Ok((kind.as_raw_value(), signal(kind)?)));
        Ok(Self { streams: streams.collect::<io::Result<_>>()? })
    }

    pub(crate) async fn next(&mut self) -> i32 {
        use std::task::Poll;
        std::future::poll_fn(|context| {
            let mut streams = self.streams.iter_mut();
            streams
                .find_map(|(number, stream)| {
                    stream.poll_recv(context).is_ready().then_some(*number)
                })
                .map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

#[cfg(not(unix))]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self {})
    }

    pub(crate) async fn next(&mut self) -> i32 {
        let _ = tokio::signal::ctrl_c().await;
        INTERRUPT
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use rustix::fs::{Mode, OFlags};
    use rustix::{pty, termios};

    use super::*;

    /// Nothing makes the real binary panic, so this test runs itself on a pseudo-terminal.
    #[test]
    fn a_panic_restores_the_terminal() {
        const IS_CHILD: &str = "COWRITE_TEST_PANICS";
        if std::env::var_os(IS_CHILD).is_some() {
            give_back_on_panic();
            take().unwrap();
            panic!("on purpose");
        }
        let far_end = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&far_end).unwrap();
        pty::unlockpt(&far_end).unwrap();
        let path = pty::ptsname(&far_end, Vec::new()).unwrap();
        let line = rustix::fs::open(&*path, OFlags::RDWR | OFlags::NOCTTY, Mode::empty()).unwrap();
        let modes = || termios::tcgetattr(&line).unwrap().local_modes;
        let before = modes();

        let output = Command::new(std::env::current_exe().unwrap())
            .args(["a_panic_restores_the_terminal", "--nocapture"])
            .env(IS_CHILD, "1")
            .stdin(line.try_clone().unwrap())
            .output()
            .unwrap();

        assert!(String::from_utf8_lossy(&output.stderr).contains("on purpose"));
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("\x1b[<u\x1b[?25h\x1b[?2004l"), "{printed:?}");
        assert_eq!(modes(), before);
    }
}
