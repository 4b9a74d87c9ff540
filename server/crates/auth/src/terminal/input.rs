//! Lines from stdin, for async code.
//!
//! A read cannot be cancelled. One whose asker has gone stays pending and answers the next
//! question, so a program that uses [`ask`] must read all its input that way.

use std::io::{self, Read, Write};

use tokio::sync::{Mutex, oneshot};

use crate::AuthError;

const CONTROL_C: u8 = 3;
const LONGEST_LINE: usize = 64 << 10;

type Line = Result<Option<String>, AuthError>;

static PENDING: Mutex<Option<oneshot::Receiver<Line>>> = Mutex::const_new(None);

/// Shows `prompt` on stderr, and returns the next line, trimmed. `None` at the end of the input.
pub async fn ask(prompt: &str) -> Result<Option<String>, AuthError> {
    _ = write!(io::stderr(), "{prompt}");
    next(read_line).await
}

#[cfg(unix)]
pub(super) async fn ask_unseen(prompt: &str) -> Line {
    use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

    struct Restore(Termios);
    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
            eprintln!();
        }
    }

    let failed = |error: rustix::io::Errno| AuthError::Input(error.into());
    let mut quiet = termios::tcgetattr(io::stdin()).map_err(failed)?;
    let _restore = Restore(quiet.clone());
    // Ctrl-C ends the line and not the process, which would leave the terminal without echo.
    quiet.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    quiet.special_codes[SpecialCodeIndex::VEOL] = CONTROL_C;
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &quiet).map_err(failed)?;
    ask(prompt).await
}

#[cfg(windows)]
pub(super) async fn ask_unseen(prompt: &str) -> Line {
    eprint!("{prompt}");
    next(|| rpassword::read_password().map(Some).map_err(AuthError::Input)).await
}

async fn next(read: fn() -> Line) -> Line {
    let mut pending = PENDING.lock().await;
    let receiver = pending.get_or_insert_with(|| {
        let (sender, receiver) = oneshot::channel();
        // Not the runtime's pool, whose shutdown would wait for the line.
        std::thread::spawn(move || drop(sender.send(read())));
        receiver
    });
    let line = receiver.await;
    *pending = None;
    line.unwrap_or(Ok(None))
}

fn read_line() -> Line {
    let mut line = Vec::new();
    for byte in io::stdin().lock().bytes() {
        match byte.map_err(AuthError::Input)? {
            CONTROL_C => return Err(AuthError::Cancelled),
            _ if line.len() > LONGEST_LINE => {
                return Err(AuthError::Input(io::Error::other("the line is too long")));
            }
            byte => line.push(byte),
        }
        if line.ends_with(b"\n") {
            break;
        }
    }
    // PowerShell starts a pipe with a byte order mark.
    let text = String::from_utf8_lossy(&line);
    Ok((!line.is_empty()).then(|| text.trim_start_matches('\u{feff}').trim().to_owned()))
}
