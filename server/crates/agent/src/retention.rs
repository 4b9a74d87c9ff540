//! Deletes what has gone unused for longer than the user keeps it.
//!
//! A session is touched only under its writer's lock, and only if this version can read its header.
//! The process may end at any point, and the next sweep does the rest.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Once;
use std::time::{Duration, SystemTime};

use cowrite_config::{Dirs, RetentionSettings, create_private_folder};
use serde_json::Value;

use crate::error::AgentError;
use crate::log::{self, Entry, storage};
use crate::log_line;
use crate::session::Shared;
use crate::store::{SessionId, Store};

/// By then the first request is on its way, and the disk and the processor are free.
const DELAY: Duration = Duration::from_secs(1);
/// Only these, since the user may keep something of their own beside them.
const CACHES: [&str; 3] = ["graph", "maps", "models"];
/// An empty file in the cache. Logs older than it have no journal, and need not be read again.
const JOURNALS_DONE: &str = "journals-pruned";
const JOURNAL_LINE: &[u8] = br#"{"journal":"#;

struct Swept(Once);

impl Default for Swept {
    fn default() -> Self {
        Self(Once::new())
    }
}

/// Sweeps in the background, once for each of the user's sessions.
pub(crate) fn sweep_soon(session: &Shared) {
    session.root().tool_state::<Swept>().0.call_once(|| {
        let (agent, settings) = (session.agent.clone(), session.settings().retention);
        tokio::spawn(async move {
            tokio::time::sleep(DELAY).await;
            tokio::task::spawn_blocking(move || sweep(&agent.dirs, &agent.store, settings));
        });
    });
}

fn sweep(dirs: &Dirs, store: &Store, settings: RetentionSettings) {
    if let Some(days) = settings.sessions_days {
        each_log(store, SystemTime::UNIX_EPOCH, ago(days), |id| store.delete(id));
    }
    if let Some(days) = settings.journals_days {
        let (mark, until) = (dirs.cache().join(JOURNALS_DONE), ago(days));
        let since = modified(&mark).unwrap_or(SystemTime::UNIX_EPOCH);
        if each_log(store, since, until, |id| drop_journal(store, id)) {
            // Without the mark, the next sweep only takes longer.
            _ = fs::create_dir_all(dirs.cache())
                .and_then(|()| File::create(&mark)?.set_modified(until));
        }
    }
    let until = ago(settings.caches_days);
    CACHES.iter().for_each(|name| clear_cache(&dirs.cache().join(name), until));
}

fn ago(days: NonZeroU16) -> SystemTime {
    let span = Duration::from_secs(u64::from(days.get()) * 24 * 60 * 60);
    SystemTime::now().checked_sub(span).unwrap_or(SystemTime::UNIX_EPOCH)
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    fs::metadata(path)?.modified()
}

/// Acts on the logs that were last written in that span, and says whether it left none out.
fn each_log(
    store: &Store,
    since: SystemTime,
    until: SystemTime,
    act: impl Fn(SessionId) -> Result<(), AgentError>,
) -> bool {
    let Ok(logs) = store.logs() else { return false };
    let mut is_complete = true;
    for (_, id) in logs {
        let path = store.path(id);
        // Asked afresh, since a sweep can take a while.
        if modified(&path).is_ok_and(|time| (since..until).contains(&time))
            && let Err(error) = log::peek(&path).and_then(|_| act(id))
        {
            tracing::debug!(%error, "kept an old session as it is");
            is_complete = false;
        }
    }
    is_complete
}

/// Replaces the log with one that cannot undo or rewind, and is otherwise the same.
fn drop_journal(store: &Store, id: SessionId) -> Result<(), AgentError> {
    let (path, scratch) = (store.path(id), store.scratch(id));
    let _writer = store.claim(id)?;
    _ = store.inbox(&id.to_string()).map(fs::remove_dir_all);
    // There, a draft that a kill leaves behind is deleted with the session.
    let draft = scratch.join("log.new");
    let replace = || -> io::Result<()> {
        let Some(header) = header_without_journal(&path)? else { return Ok(()) };
        create_private_folder(&scratch)?;
        copy_without_journal(&path, &header, File::create(&draft)?)?;
        fs::rename(&draft, &path)
    };
    let replaced = replace().map_err(storage(&path));
    // The folder stays if the session's tools keep something in it.
    _ = (fs::remove_file(&draft), fs::remove_dir(&scratch));
    replaced
}

/// `None` if the log has no journal.
fn header_without_journal(path: &Path) -> io::Result<Option<Value>> {
    let mut lines = log_line::each(BufReader::new(File::open(path)?));
    let mut header: Value = serde_json::from_slice(&lines.next().unwrap_or(Ok(Vec::new()))?)?;
    let inherited = header["inherited"].as_u64().unwrap_or(0);
    let (mut still_inherited, mut has_journal) = (inherited, false);
    for (index, line) in (0..).zip(lines) {
        let line = line?;
        if line.is_empty() {
            return Err(io::Error::other("a line is too long to copy"));
        }
        if line.starts_with(JOURNAL_LINE) {
            has_journal = true;
            still_inherited -= u64::from(index < inherited);
        }
    }
    if still_inherited != inherited {
        header["inherited"] = still_inherited.into();
    }
    Ok(has_journal.then_some(header))
}

fn copy_without_journal(path: &Path, header: &Value, draft: File) -> io::Result<()> {
    let old = BufReader::new(File::open(path)?);
    let metadata = old.get_ref().metadata()?;
    let (mut new, mut torn) = (BufWriter::new(&draft), Vec::new());
    writeln!(new, "{header}")?;
    for line in log_line::each(old).skip(1) {
        let line = line?;
        if !line.ends_with(b"\n") {
            torn = line;
        } else if !line.starts_with(JOURNAL_LINE) {
            new.write_all(&line)?;
        }
    }
    // A rewind would now take the conversation back, and leave the files.
    writeln!(new, "{}", serde_json::to_string(&Entry::Rewound { turn: 0 })?)?;
    // A torn last line stays the last.
    new.write_all(&torn)?;
    new.flush()?;
    draft.set_permissions(metadata.permissions())?;
    draft.set_modified(metadata.modified()?)?;
    draft.sync_all()
}

/// A cache is read whole and then closed, so none is ever open for long.
fn clear_cache(folder: &Path, until: SystemTime) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_unused = |file: fs::Metadata| {
            let used = [file.modified(), file.accessed()].into_iter().flatten().max();
            file.is_file() && used.is_some_and(|used| used < until)
        };
        if entry.metadata().is_ok_and(is_unused) {
            // Another process may have been quicker.
            _ = fs::remove_file(entry.path());
        }
    }
}
