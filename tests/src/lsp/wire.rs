//! The server's process and its two streams. Anything on stdout but a well-formed frame fails the test.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::Value;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Wire {
    process: Child,
    frames: mpsc::Receiver<Result<Value, String>>,
}

impl Wire {
    pub(super) fn spawn(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("the server starts");
        let mut stdout = BufReader::new(process.stdout.take().expect("a piped stdout"));
        let (sender, frames) = mpsc::channel();
        thread::spawn(move || {
            while stdout.fill_buf().is_ok_and(|bytes| !bytes.is_empty()) {
                _ = sender.send(read_frame(&mut stdout));
            }
        });
        Self { process, frames }
    }

    pub(super) fn pid(&self) -> u32 {
        self.process.id()
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        let stdin = self.process.stdin.as_mut().expect("stdin is still open");
        stdin.write_all(bytes).expect("the server is still reading");
    }

    #[track_caller]
    pub(super) fn read(&self) -> Result<Value, RecvTimeoutError> {
        Ok(self.frames.recv_timeout(PATIENCE)?.expect("stdout carries only frames"))
    }

    pub(super) fn close(&mut self) {
        self.process.stdin = None;
    }

    #[track_caller]
    pub(super) fn wait(&mut self) -> ExitStatus {
        // `Child::wait` would close stdin, and so end a server that ignores `exit`.
        loop {
            match self.read() {
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => panic!("the server did not end"),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.process.wait().expect("the server was started")
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub(crate) fn read_frame(stdout: &mut impl BufRead) -> Result<Value, String> {
    let mut header = String::new();
    for _ in 0..2 {
        stdout.read_line(&mut header).map_err(|error| error.to_string())?;
    }
    let length = header.strip_prefix("Content-Length: ").and_then(|it| it.strip_suffix("\r\n\r\n"));
    let length = length.and_then(|it| it.parse().ok()).ok_or(format!("bad header {header:?}"))?;
    let mut body = vec![0; length];
    stdout.read_exact(&mut body).map_err(|error| error.to_string())?;
    serde_json::from_slice(&body).map_err(|error| error.to_string())
}
