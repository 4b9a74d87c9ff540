//! A session's log: one append-only JSONL file with one locked writer.
//!
//! Editors end agents with SIGKILL, so each entry goes to the kernel at once. A line counts only
//! when its newline has been written.

use std::collections::HashMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cowrite_config::Mode;
use cowrite_providers::{Message, ToolSpec};
use cowrite_workspace::{Edit, Step};
use serde::{Deserialize, Serialize};

use crate::budget::Condensation;
use crate::choices::Choices;
use crate::error::AgentError;
use crate::event::{CallStatus, Event};
use crate::log_line;
use crate::trail::Sighting;

const FORMAT: u32 = 1;

/// The first line.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    format: u32,
    pub(crate) cwd: PathBuf,
    pub(crate) created: jiff::Timestamp,
    /// How many entries a fork copied. What they cost was the original's spending.
    #[serde(default)]
    inherited: usize,
}

/// Every later line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// The user saw this.
    Event(Event),
    /// The model saw or said this.
    Message(Message),
    Choices(Choices),
    /// From here on requests start like this, and earlier reasoning is no longer sent.
    Rebase {
        system: String,
        tools: Vec<ToolSpec>,
    },
    /// The model's messages shrink, and earlier reasoning is no longer sent.
    Condensed(Condensation),
    /// The model has been told of this mode.
    ModeTold(Mode),
    /// The model sees only the first `keep` of the messages so far.
    Truncate {
        keep: usize,
    },
    /// A prompt for the model begins, after this many messages.
    Turn {
        title: String,
        messages: usize,
        /// What a command asks of the model, after the user's own words.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expansion: Option<String>,
    },
    /// The turn at this index, and all after it, can no longer be returned to.
    Rewound {
        turn: usize,
    },
    /// The model, which had no messages, takes over another session's.
    Resumed {
        messages: Vec<Message>,
        /// The user's own words among them.
        requests: Vec<String>,
        mode_told: Option<Mode>,
    },
    /// The model has seen a file's text.
    Seen(Sighting),
    Journal(Step),
}

pub(crate) struct Log {
    path: PathBuf,
    file: Arc<File>,
    /// What the disk has refused so far. It goes first once there is room again.
    unwritten: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) entries: Vec<Entry>,
    /// Whole lines that could not be read. They stay in the file.
    pub(crate) damaged_lines: usize,
    /// Where each change of the journal starts in the file.
    pub(crate) change_offsets: Vec<u64>,
}

/// Whether each call so far is still open, by its id.
#[derive(Default)]
struct Calls(HashMap<u64, bool>);

impl Calls {
    /// Damage can leave an update without its call, or two calls with one id. No editor can draw those.
    fn admit(&mut self, entry: &Entry) -> bool {
        let (id, was_open, is_open) = match entry {
            Entry::Event(Event::CallStarted { id, .. }) => (id, None, true),
            Entry::Event(Event::CallUpdated { id, status, .. }) => {
                (id, Some(&true), matches!(status, CallStatus::Pending | CallStatus::Running))
            }
            _ => return true,
        };
        let fits = self.0.get(&id.0) == was_open;
        if fits {
            self.0.insert(id.0, is_open);
        }
        fits
    }
}

impl Log {
    pub(crate) fn create(path: PathBuf, cwd: &Path, inherited: usize) -> Result<Self, AgentError> {
        let file = private_file().create_new(true).open(&path).map_err(storage(&path))?;
        let mut log = Self::lock(path, file)?;
        let created = jiff::Timestamp::now();
        match log.append(&Header { format: FORMAT, cwd: cwd.into(), created, inherited }) {
            Ok(()) => Ok(log),
            // An empty file would pass for a damaged session.
            Err(error) => log.delete().and(Err(error)),
        }
    }

    /// Becomes the log's writer, without reading it.
    pub(crate) fn claim(path: PathBuf) -> Result<Self, AgentError> {
        match private_file().open(&path) {
            Ok(file) => Self::lock(path, file)?.unless_replaced(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(AgentError::UnknownSession(session_name(&path)))
            }
            Err(source) => Err(AgentError::Storage { path, source }),
        }
    }

    fn lock(path: PathBuf, file: File) -> Result<Self, AgentError> {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(AgentError::SessionInUse(session_name(&path))),
            // Some network file systems have no locks, and a session there is still worth having.
            Ok(()) | Err(TryLockError::Error(_)) => {
                Ok(Self { path, file: Arc::new(file), unwritten: Vec::new() })
            }
        }
    }

    /// Pruning may have shortened or deleted the log between its opening and its locking.
    fn unless_replaced(self) -> Result<Self, AgentError> {
        let [ours, named] = [self.file.metadata(), fs::metadata(&self.path)];
        if ours.ok().map(|file| file.len()) != named.ok().map(|file| file.len()) {
            return Err(AgentError::SessionInUse(session_name(&self.path)));
        }
        Ok(self)
    }

    /// Reads a claimed log, and moves a torn last line to a file beside it.
    pub(crate) fn read(&self) -> Result<Contents, AgentError> {
        let mut reader = BufReader::with_capacity(1 << 16, &*self.file);
        let (_, mut length) = read_header(&mut reader, &self.path)?;
        let (mut contents, mut calls) = (Contents::default(), Calls::default());
        loop {
            let line = log_line::read(&mut reader).map_err(storage(&self.path))?;
            if !line.has_newline {
                if line.length > 0 {
                    self.set_aside(length).map_err(storage(&self.path))?;
                }
                return Ok(contents);
            }
            match serde_json::from_slice(&line.bytes) {
                Ok(entry) if !calls.admit(&entry) => {}
                Ok(entry) => {
                    if matches!(entry, Entry::Journal(Step::Changed { .. })) {
                        contents.change_offsets.push(length);
                    }
                    contents.entries.push(entry);
                }
                Err(_) => contents.damaged_lines += 1,
            }
            length += line.length;
        }
    }

    /// Where the next entry will start.
    pub(crate) fn end(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len() + self.unwritten.len() as u64)
    }

    /// The edits of the journal's change that starts at `offset`.
    pub(crate) fn edits_at(&self, offset: u64) -> Result<Vec<Edit>, AgentError> {
        let mut reader = BufReader::with_capacity(1 << 16, &*self.file);
        let line = reader.seek(SeekFrom::Start(offset)).and_then(|_| log_line::read(&mut reader));
        match serde_json::from_slice(&line.map_err(storage(&self.path))?.bytes) {
            Ok(Entry::Journal(Step::Changed { edits, .. })) => Ok(edits),
            _ => Err(AgentError::Invalid(format!(
                "Nothing was changed: {} was altered while its session was open. Open the session \
                 again.",
                self.path.display()
            ))),
        }
    }

    fn set_aside(&self, length: u64) -> io::Result<()> {
        let (mut log, mut torn) =
            (&*self.file, private_file().create(true).open(torn_path(&self.path))?);
        log.seek(SeekFrom::Start(length))?;
        io::copy(&mut log, &mut torn)?;
        torn.write_all(b"\n")?;
        // Windows cannot shorten a file through a handle that only appends.
        OpenOptions::new().write(true).open(&self.path)?.set_len(length)
    }

    pub(crate) fn append(&mut self, line: &impl Serialize) -> Result<(), AgentError> {
        let line =
            serde_json::to_vec(line).map_err(io::Error::from).map_err(storage(&self.path))?;
        if line.len() as u64 >= log_line::MAX_BYTES {
            return Err(AgentError::Oversize);
        }
        self.unwritten.extend(line);
        self.unwritten.push(b'\n');
        self.flush()
    }

    pub(crate) fn flush(&mut self) -> Result<(), AgentError> {
        while !self.unwritten.is_empty() {
            match (&*self.file).write(&self.unwritten) {
                Ok(0) => return Err(storage(&self.path)(io::ErrorKind::WriteZero.into())),
                Ok(written) => drop(self.unwritten.drain(..written)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(storage(&self.path)(error)),
            }
        }
        Ok(())
    }

    /// A blocking job that makes all written entries survive a power cut.
    pub(crate) fn syncer(&self) -> impl FnOnce() -> Result<(), AgentError> + Send + use<> {
        let (file, path) = (self.file.clone(), self.path.clone());
        move || file.sync_data().map_err(storage(&path))
    }

    /// Lets another writer in, though this value may live a little longer.
    pub(crate) fn release(&self) {
        if let Err(error) = self.file.unlock() {
            tracing::debug!(%error, "cannot unlock the session log");
        }
    }

    pub(crate) fn delete(self) -> Result<(), AgentError> {
        for path in [torn_path(&self.path), self.path] {
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(storage(&path)(error));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A log's header and title, without its lock. The title precedes the first prompt, so this reads
/// only a few lines.
pub(crate) fn peek(path: &Path) -> Result<(Header, Option<String>), AgentError> {
    let mut reader = BufReader::with_capacity(1024, File::open(path).map_err(storage(path))?);
    let (header, _) = read_header(&mut reader, path)?;
    let mut lines = log_line::each(reader).map_while(Result::ok);
    let title = lines.find_map(|line| match serde_json::from_slice(&line) {
        Ok(Entry::Event(Event::Title(title))) => Some(title),
        _ => None,
    });
    Ok((header, title))
}

/// A log's readable entries, without its lock.
pub(crate) fn entries(path: &Path) -> Result<Vec<Entry>, AgentError> {
    let mut reader = BufReader::new(File::open(path).map_err(storage(path))?);
    read_header(&mut reader, path)?;
    let mut entries = Vec::new();
    for line in log_line::each(reader) {
        entries.extend(serde_json::from_slice::<Entry>(&line.map_err(storage(path))?).ok());
    }
    Ok(entries)
}

/// The usage events that are the session's own, without its lock. They are a tiny part of a log,
/// so the other lines are not parsed.
pub(crate) fn usage(path: &Path) -> Result<(Header, Vec<Event>), AgentError> {
    const STARTS: [&[u8]; 2] = [br#"{"event":{"usage":"#, br#"{"event":{"spent":"#];

    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).map_err(storage(path))?);
    let (header, _) = read_header(&mut reader, path)?;
    let mut events = Vec::new();
    for line in log_line::each(reader).skip(header.inherited) {
        let line = line.map_err(storage(path))?;
        if STARTS.iter().any(|start| line.starts_with(start))
            && let Ok(Entry::Event(event)) = serde_json::from_slice(&line)
        {
            events.push(event);
        }
    }
    Ok((header, events))
}

/// The folder that a log of any format names, if it does so as this one does.
pub(crate) fn folder(path: &Path) -> Option<PathBuf> {
    let line = log_line::read(&mut BufReader::new(File::open(path).ok()?)).ok()?.bytes;
    let header: serde_json::Value = serde_json::from_slice(&line).ok()?;
    header["cwd"].as_str().map(PathBuf::from)
}

/// Also gives the header's length in bytes.
fn read_header(reader: &mut impl BufRead, path: &Path) -> Result<(Header, u64), AgentError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let line = log_line::read(reader).map_err(storage(path))?.bytes;
    if let Ok(Versioned { format }) = serde_json::from_slice(&line)
        && format > FORMAT
    {
        return Err(AgentError::NewerLog { path: path.into(), format });
    }
    match serde_json::from_slice(&line) {
        Ok(header) if line.ends_with(b"\n") => Ok((header, line.len() as u64)),
        _ => Err(AgentError::DamagedLog { path: path.into() }),
    }
}

/// Logs hold the user's code and prompts, so only the user may read them.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn torn_path(path: &Path) -> PathBuf {
    path.with_extension("torn")
}

fn session_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn storage(path: &Path) -> impl Fn(io::Error) -> AgentError + '_ {
    move |source| AgentError::Storage { path: path.into(), source }
}
