//! Running a command line in a fresh shell.
//!
//! The command gets no input and neither of our protocol streams. When it ends, times out or is
//! cancelled, or when the future is dropped, everything left in its process group is killed.

use std::io::{self, PipeReader, Read};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::CommandLine;
use crate::group::Group;
use crate::output::Output;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
pub const MAX_TIMEOUT: Duration = Duration::from_secs(600);
/// A process that left the group can hold the pipe open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);

/// Nobody is there to page, type a password or close an editor.
const UNATTENDED: [(&str, &str); 7] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
];

pub struct RunOptions<'a> {
    pub cwd: &'a Path,
    /// Cut to [`MAX_TIMEOUT`].
    pub timeout: Duration,
    /// Names of environment variables that the command must not get, such as provider keys.
    pub withheld: &'a [String],
    pub cancel: &'a CancellationToken,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Standard output and error as they were interleaved; only both ends if long.
    pub output: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Cancelled,
}

/// `progress` gets each piece of output as it arrives.
pub async fn run(
    line: &CommandLine,
    options: RunOptions<'_>,
    mut progress: impl FnMut(&str),
) -> io::Result<Finished> {
    let (reader, writer) = io::pipe()?;
    let mut shell = Group::shell(line.text());
    shell.current_dir(options.cwd).envs(UNATTENDED).env_remove("BASH_ENV");
    for name in options.withheld {
        shell.env_remove(name);
    }
    shell.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).kill_on_drop(true);
    let (group, mut child) = Group::spawn(shell)?;
    let mut chunks = read_in_background(reader)?;

    let limit = options.timeout.min(MAX_TIMEOUT);
    let mut deadline = std::pin::pin!(sleep(limit));
    let mut output = Output::default();
    let ending = loop {
        tokio::select! {
            biased;
            () = options.cancel.cancelled() => break Ending::Cancelled,
            status = child.wait() => break Ending::Exited(status?),
            () = &mut deadline => break Ending::TimedOut(limit),
            Some(chunk) = chunks.recv() => {
                progress(&String::from_utf8_lossy(&chunk));
                output.push(&chunk);
            }
        }
    };
    drop(group);
    let drain = async {
        while let Some(chunk) = chunks.recv().await {
            output.push(&chunk);
        }
    };
    let _ = timeout(DRAIN_TIME, drain).await;
    Ok(Finished { ending, output: output.text() })
}

/// A plain thread, because the runtime's shutdown would wait for a blocking task.
fn read_in_background(mut pipe: PipeReader) -> io::Result<mpsc::Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel(4);
    std::thread::Builder::new().name("command output".into()).spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Ok(count @ 1..) if sender.blocking_send(buffer[..count].to_vec()).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    })?;
    Ok(receiver)
}
