//! A session's jobs, and the disk space of its commands' output. Dropping this ends every job.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_agent::ToolError;
use cowrite_shell::{CommandLine, Footprint, Job};

const MAX_RUNNING: usize = 16;
/// Ended jobs that can still be listed and read.
const MAX_ENDED: usize = 16;
/// For the output of a session's ended commands.
const MAX_LOG_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub(crate) struct Listed {
    pub(crate) job: Arc<Job>,
    pub(crate) line: Arc<CommandLine>,
    pub(crate) has_terminal: bool,
    pub(crate) is_confined: bool,
}

#[derive(Default)]
pub(crate) struct Jobs(Mutex<State>);

#[derive(Default)]
struct State {
    last_id: u64,
    listed: BTreeMap<u64, Listed>,
    /// Newest first.
    logs: Vec<(PathBuf, Footprint)>,
}

impl Jobs {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn check_room(&self) -> Result<(), ToolError> {
        let running = self.list().into_values().filter(|listed| listed.job.ending().is_none());
        if running.count() >= MAX_RUNNING {
            return Err(ToolError::new(format!("{MAX_RUNNING} jobs are running. Stop one first.")));
        }
        Ok(())
    }

    pub(crate) fn add(&self, job: Listed) -> u64 {
        let State { last_id, listed, .. } = &mut *self.state();
        let ended = listed.iter().rev().filter(|(_, listed)| listed.job.ending().is_some());
        for id in ended.skip(MAX_ENDED).map(|(id, _)| *id).collect::<Vec<_>>() {
            listed.remove(&id);
        }
        *last_id += 1;
        listed.insert(*last_id, job);
        *last_id
    }

    pub(crate) fn get(&self, id: u64) -> Result<Listed, ToolError> {
        self.state().listed.get(&id).cloned().ok_or_else(|| {
            ToolError::new(format!(
                "There is no job {id}. Jobs end when their session closes. Use list to see them."
            ))
        })
    }

    pub(crate) fn list(&self) -> BTreeMap<u64, Listed> {
        self.state().listed.clone()
    }

    /// A new name, also in a session that was loaded again.
    pub(crate) fn log_folder(scratch: &Path) -> PathBuf {
        scratch.join(format!("output-{:08x}", fastrand::u32(..)))
    }

    /// Notes a new command's folder, and removes the oldest ones that are over the limit.
    pub(crate) fn track_log(&self, folder: PathBuf, footprint: Footprint) {
        let logs = &mut self.state().logs;
        let mut total = 0;
        logs.retain(|(folder, footprint)| {
            let Some(bytes) = footprint.final_bytes() else { return true };
            total += bytes;
            if bytes > 0 && total > MAX_LOG_BYTES {
                let folder = folder.clone();
                tokio::task::spawn_blocking(|| fs::remove_dir_all(folder));
            }
            bytes > 0 && total <= MAX_LOG_BYTES
        });
        logs.insert(0, (folder, footprint));
    }
}
