//! The real binary in a pseudo-terminal, with the screen that a person would see.

mod emulator;

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
pub use vt100::{Cell, Color};

use self::emulator::Emulator;
use crate::{World, binary};

pub const SIGCONT: Signal = Signal::CONT;
pub const SIGHUP: Signal = Signal::HUP;
pub const SIGINT: Signal = Signal::INT;
pub const SIGQUIT: Signal = Signal::QUIT;
pub const SIGTERM: Signal = Signal::TERM;

const PATIENCE: Duration = Duration::from_secs(60);

/// How the binary is started: by default in an 80 by 24 `xterm-256color`.
pub struct Launch {
    command: CommandBuilder,
    size: PtySize,
}

impl Launch {
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.command.env(name, value);
        self
    }

    /// Starts a shell with job control in its place, whose `script` runs the binary as `"$@"`.
    pub fn through_shell(&mut self, script: &str) -> &mut Self {
        self.command.get_argv_mut().splice(..0, ["/bin/sh", "-mc", script, "sh"].map(Into::into));
        self
    }

    pub fn size(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.size = size(columns, rows);
        self
    }
}

impl World {
    /// Starts `cowrite` with these arguments in a terminal.
    pub fn terminal(&self, args: &[&str]) -> Terminal {
        self.terminal_with(args, |_| {})
    }

    pub fn terminal_with(&self, args: &[&str], adjust: impl FnOnce(&mut Launch)) -> Terminal {
        let mut command = CommandBuilder::new(binary());
        command.args(args);
        command.cwd(self.project());
        command.env_clear();
        command.env("TERM", "xterm-256color");
        // Left unset, the library would fill in the developer's own.
        command.env("SHELL", "/bin/sh");
        for (name, value) in self.cowrite().get_envs() {
            command.env(name, value.unwrap_or_default());
        }
        let mut launch = Launch { command, size: size(80, 24) };
        adjust(&mut launch);
        Terminal::start(launch)
    }
}

/// Dropping it kills the process.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    first_modes: String,
    shared: Arc<Shared>,
}

struct Shared {
    emulator: Mutex<Emulator>,
    changed: Condvar,
    keyboard: Mutex<Box<dyn Write + Send>>,
}

impl Terminal {
    fn start(Launch { command, size }: Launch) -> Self {
        let pair = native_pty_system().openpty(size).expect("a pseudo-terminal");
        let first_modes = modes(&*pair.master);
        let output = pair.master.try_clone_reader().expect("the terminal's output");
        let shared = Arc::new(Shared {
            emulator: Mutex::new(Emulator::new(size.cols, size.rows)),
            changed: Condvar::new(),
            keyboard: Mutex::new(pair.master.take_writer().expect("the terminal's input")),
        });
        let child = pair.slave.spawn_command(command).expect("the binary starts");
        let for_reader = Arc::clone(&shared);
        thread::spawn(move || for_reader.show(output));
        Self { child, pty: pair.master, first_modes, shared }
    }

    /// Sends keys as a terminal encodes them: `\r` is Enter, `\x03` Ctrl-C, `\x1b[A` Up.
    pub fn press(&mut self, keys: &str) {
        self.shared.send(keys).expect("the terminal takes input");
    }

    /// As in a real terminal, line ends become `\r`, and brackets come only if they were asked for.
    pub fn paste(&mut self, text: &str) {
        let text = text.replace('\n', "\r");
        let is_bracketed = self.emulator().screen().bracketed_paste();
        self.press(&if is_bracketed { format!("\x1b[200~{text}\x1b[201~") } else { text });
    }

    /// Rows that no longer fit are cut, not wrapped again.
    pub fn resize(&mut self, columns: u16, rows: u16) {
        let mut emulator = self.emulator();
        emulator.resize(columns, rows);
        self.pty.resize(size(columns, rows)).expect("the terminal resizes");
    }

    /// Waits until the text is on the screen or in the scrollback, and gives the screen.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait(&format!("{text:?}"), |emulator| emulator.all_text().contains(text))
    }

    /// Waits until the screen passes a check, and gives it.
    #[track_caller]
    pub fn wait_until(&mut self, mut check: impl FnMut(&str) -> bool) -> String {
        self.wait("the expected screen", |emulator| check(&emulator.text()))
    }

    /// Waits for what leaves no mark on the screen, such as the bell.
    #[track_caller]
    pub fn wait_for_raw(&mut self, bytes: &str) {
        self.wait(&format!("{bytes:?}"), |emulator| emulator.raw().contains(bytes));
    }

    /// The visible rows, without trailing blanks.
    pub fn screen(&self) -> String {
        self.emulator().text()
    }

    pub fn scrollback_and_screen(&self) -> String {
        self.emulator().all_text()
    }

    /// All that the process has written, with its escape sequences.
    pub fn raw_output(&self) -> String {
        self.emulator().raw().into_owned()
    }

    /// The column and row of the cursor, from 0.
    pub fn cursor(&self) -> (u16, u16) {
        let (row, column) = self.emulator().screen().cursor_position();
        (column, row)
    }

    /// The cell where a text starts on the screen, for its colours and attributes.
    #[track_caller]
    pub fn cell_at(&self, text: &str) -> Cell {
        let cell = self.emulator().cell_at(text);
        cell.unwrap_or_else(|| panic!("{text:?} is not in:\n{}", self.screen()))
    }

    /// Whether a shell would find the terminal as it left it.
    pub fn is_restored(&self) -> bool {
        let emulator = self.emulator();
        let screen = emulator.screen();
        let is_altered =
            screen.hide_cursor() || screen.bracketed_paste() || screen.alternate_screen();
        !is_altered && modes(&*self.pty) == self.first_modes
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().expect("a process has an id")
    }

    pub fn signal(&mut self, signal: Signal) {
        let pid = i32::try_from(self.pid()).ok().and_then(Pid::from_raw).expect("a valid id");
        kill_process(pid, signal).expect("the process is there");
    }

    /// Waits for the process to end, and for the last of its output.
    #[track_caller]
    pub fn exit_code(&mut self) -> i32 {
        self.wait("the end of the process", |emulator| emulator.is_closed);
        let status = self.child.wait().expect("the process can be awaited");
        assert_eq!(status.signal(), None, "a signal ended the process");
        status.exit_code().cast_signed()
    }

    fn emulator(&self) -> MutexGuard<'_, Emulator> {
        lock(&self.shared.emulator)
    }

    #[track_caller]
    fn wait(&self, what: &str, mut check: impl FnMut(&mut Emulator) -> bool) -> String {
        let mut is_met = false;
        let waiting =
            self.shared.changed.wait_timeout_while(self.emulator(), PATIENCE, |emulator| {
                is_met = (emulator.is_closed || !emulator.is_mid_frame()) && check(emulator);
                !is_met && !emulator.is_closed
            });
        let (mut emulator, _) = waiting.unwrap_or_else(PoisonError::into_inner);
        let cause = if emulator.is_closed { "the process ended" } else { "time ran out" };
        assert!(is_met, "{cause} before {what}. The terminal shows:\n{}", emulator.all_text());
        emulator.text()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl Shared {
    fn show(&self, mut output: impl Read) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            let answers = lock(&self.emulator).process(&buffer[..count]);
            if !answers.is_empty() {
                // The process may have ended since it asked.
                let _ = self.send(&answers);
            }
            self.changed.notify_all();
        }
        lock(&self.emulator).is_closed = true;
        self.changed.notify_all();
    }

    fn send(&self, text: &str) -> std::io::Result<()> {
        lock(&self.keyboard).write_all(text.as_bytes())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn size(columns: u16, rows: u16) -> PtySize {
    PtySize { rows, cols: columns, ..PtySize::default() }
}

/// Echo, line editing and the like, in a form that can be compared.
fn modes(pty: &dyn MasterPty) -> String {
    let modes = pty.get_termios().expect("the terminal has modes");
    format!("{:?}", (modes.input_flags, modes.output_flags, modes.local_flags))
}
