//! Learning which paths changed, so that catching up with an unchanged project costs no walk.
//!
//! Events are only hints of where to look. They also arrive late, so [`Watcher::changes`] makes a
//! marker file in the temporary folder and waits for its event: all earlier ones are then in.
//! Wherever that cannot be relied on, the answer is [`Scope::Everything`].

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};
use std::{env, fs, mem};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher as _};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::walk::{self, Scope, Stamp};

/// inotify needs a watch for each folder, and has one queue for all. Other systems watch whole
/// trees, and promise no order between them.
const IS_INOTIFY: bool = cfg!(target_os = "linux");
/// With more changed paths than this, one whole walk is as cheap.
const MAX_HINTS: usize = 10_000;
const MARKER_PATIENCE: Duration = Duration::from_millis(500);
const MARKER_PREFIX: &str = ".cowrite-marker-";
/// File times come from a clock that lags by a tick.
const CLOCK_LAG: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Hints {
    changed: FxHashSet<PathBuf>,
    /// Removed or renamed: a folder now at such a path is not the one being watched.
    replaced: Vec<PathBuf>,
    are_lost: bool,
}

#[derive(Default)]
struct Inbox {
    hints: Hints,
    /// The marker whose event is still on its way.
    awaited: Option<PathBuf>,
}

#[derive(Default)]
struct Shared {
    inbox: Mutex<Inbox>,
    marker_seen: Condvar,
}

impl Shared {
    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether this is the first hint since they were last taken.
    fn receive(&self, event: notify::Result<Event>, roots: &[PathBuf]) -> bool {
        let Inbox { hints, awaited } = &mut *self.inbox();
        let is_quiet = |hints: &Hints| hints.changed.is_empty() && !hints.are_lost;
        let was_quiet = is_quiet(hints);
        match event {
            Ok(Event { kind, paths, .. })
                if !paths.is_empty() && hints.changed.len() < MAX_HINTS =>
            {
                let is_write = matches!(kind, EventKind::Modify(ModifyKind::Data(_)));
                let is_move = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
                for path in paths {
                    if awaited.take_if(|marker| *marker == path).is_some() {
                        self.marker_seen.notify_all();
                    } else if !is_marker(&path)
                        && roots.iter().any(|root| may_matter(root, &path, is_write))
                    {
                        hints.replaced.extend((is_move || kind.is_remove()).then(|| path.clone()));
                        hints.changed.insert(path);
                    }
                }
            }
            _ => self.give_up(hints, awaited),
        }
        if hints.replaced.len() > MAX_HINTS {
            self.give_up(hints, awaited);
        }
        was_quiet && !is_quiet(hints)
    }

    fn give_up(&self, hints: &mut Hints, awaited: &mut Option<PathBuf>) {
        (*hints, *awaited) = (Hints { are_lost: true, ..Hints::default() }, None);
        self.marker_seen.notify_all();
    }
}

pub(crate) struct Watcher {
    backend: RecommendedWatcher,
    shared: Arc<Shared>,
    roots: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    /// Where markers go. `None` if silence does not prove that nothing changed.
    marker_folder: Option<PathBuf>,
    /// What bears on the walk from outside the watched folders, as last seen.
    surroundings: Vec<(PathBuf, Option<Stamp>)>,
}

impl Watcher {
    /// Calls `wake`, on a thread of its own, when [`Watcher::changes`] has something new to say.
    pub(crate) fn new(roots: &[PathBuf], wake: impl Fn() + Send + 'static) -> notify::Result<Self> {
        let shared = Arc::new(Shared::default());
        let (receiver, watched) = (shared.clone(), roots.to_vec());
        let handler = move |event: notify::Result<Event>| {
            let event = event.and_then(|event| match event.need_rescan() {
                true => Err(notify::Error::generic("events were dropped")),
                false => Ok(event),
            });
            if receiver.receive(event, &watched) {
                wake();
            }
        };
        let config =
            Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let mut backend = RecommendedWatcher::new(handler, config)?;
        if !IS_INOTIFY {
            backend
                .update_paths(roots.iter().map(PathOp::watch_recursive).collect())
                .map_err(|error| error.source)?;
        }
        let marker_folder = env::temp_dir().canonicalize().ok().filter(|folder| {
            roots.iter().all(|root| reports_every_change(root))
                && backend.watch(folder, notify::RecursiveMode::NonRecursive).is_ok()
        });
        marker_folder.iter().for_each(|folder| sweep_markers(folder));
        let surroundings =
            walk::outer_rules(roots).map(|path| (path.clone(), Stamp::at(&path))).collect();
        let (roots, folders) = (roots.to_vec(), BTreeSet::new());
        Ok(Self { backend, shared, roots, folders, marker_folder, surroundings })
    }

    /// Whether [`Watcher::changes`] can vouch for the paths that it leaves out.
    pub(crate) fn is_exact(&self) -> bool {
        self.marker_folder.is_some()
    }

    /// All that may have changed between the last call and this one.
    pub(crate) fn changes(&mut self) -> Scope {
        let mut is_complete = self.await_marker().is_some();
        let hints = mem::take(&mut self.shared.inbox().hints);
        for path in if hints.are_lost { self.roots.clone() } else { hints.replaced } {
            self.release(self.folders_under(&path));
        }
        for (path, stamp) in &mut self.surroundings {
            is_complete &= mem::replace(stamp, Stamp::at(path)) == *stamp;
        }
        // A root that has gone has no watch to tell of its return.
        is_complete &= self.roots.iter().all(|root| self.folders.contains(root) && root.exists());
        if is_complete && !hints.are_lost { Scope::of(hints.changed) } else { Scope::Everything }
    }

    /// Makes the folders that a walk of `scope` has entered the watched ones there. Returns whether
    /// the walk is to be repeated, since one changed between `started` and its first watch.
    pub(crate) fn cover(
        &mut self,
        scope: &Scope,
        entered: &FxHashSet<PathBuf>,
        started: SystemTime,
    ) -> notify::Result<bool> {
        if !IS_INOTIFY {
            return Ok(false);
        }
        let left = self.folders.iter().filter(|&it| scope.holds(it) && !entered.contains(it));
        self.release(left.cloned().collect());

        let new: Vec<_> = entered.iter().filter(|&it| !self.folders.contains(it)).collect();
        self.folders.extend(new.iter().copied().cloned());
        let mut pending: Vec<_> = new.iter().map(PathOp::watch_non_recursive).collect();
        while !pending.is_empty() {
            let Err(error) = self.backend.update_paths(pending) else { break };
            // A folder that cannot be listed holds nothing, and its parent tells when that changes.
            match error.origin.filter(|op| fs::read_dir(op.as_path()).is_err()) {
                Some(op) => self.folders.remove(op.as_path()),
                None => return Err(error.source),
            };
            pending = error.remaining;
        }
        let is_recent = |path: &Path| {
            let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time + CLOCK_LAG >= started)
        };
        Ok(new.par_iter().any(|folder| {
            is_recent(folder) || walk::IGNORE_FILES.iter().any(|name| is_recent(&folder.join(name)))
        }))
    }

    /// Makes the next [`Watcher::changes`] call for a whole walk.
    pub(crate) fn distrust(&self) {
        self.shared.inbox().hints.are_lost = true;
    }

    fn await_marker(&self) -> Option<()> {
        let mut inbox = self.shared.inbox();
        let marker = tempfile::Builder::new()
            .prefix(MARKER_PREFIX)
            .tempfile_in(self.marker_folder.as_ref()?);
        inbox.awaited = Some(marker.ok()?.path().to_path_buf());
        let is_awaited = |inbox: &mut Inbox| inbox.awaited.is_some();
        let (_inbox, wait) =
            self.shared.marker_seen.wait_timeout_while(inbox, MARKER_PATIENCE, is_awaited).ok()?;
        (!wait.timed_out()).then_some(())
    }

    fn folders_under(&self, path: &Path) -> Vec<PathBuf> {
        let from_path = self.folders.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_path.take_while(|folder| folder.starts_with(path)).cloned().collect()
    }

    fn release(&mut self, folders: Vec<PathBuf>) {
        for folder in folders {
            self.folders.remove(&folder);
            if self.marker_folder.as_ref() != Some(&folder) {
                // The system has already dropped the watch of a removed folder.
                _ = self.backend.unwatch(&folder);
            }
        }
    }
}

/// inotify watches only folders that a walk has entered, so there the last name alone decides.
fn may_matter(root: &Path, path: &Path, is_file: bool) -> bool {
    let entered = path.parent().filter(|folder| IS_INOTIFY && folder.starts_with(root));
    walk::may_matter(entered.unwrap_or(root), path, is_file)
}

/// A kill can leave one behind. A live process needs only the event of its marker's creation.
fn sweep_markers(folder: &Path) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| is_marker(path)).for_each(|path| _ = fs::remove_file(path));
}

/// A root may hold the temporary folder.
fn is_marker(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(MARKER_PREFIX))
}

/// inotify hears nothing of what another machine, or the host of this one, writes.
#[cfg(target_os = "linux")]
fn reports_every_change(root: &Path) -> bool {
    /// NFS, SMB, CIFS, SMB2, 9P, FUSE (with virtiofs), Ceph, AFS, Lustre and VirtualBox.
    const SHARED: &[u32] = &[
        0x6969,
        0x517B,
        0xFF53_4D42,
        0xFE53_4D42,
        0x0102_1997,
        0x6573_5546,
        0x00C3_6400,
        0x5346_414F,
        0x0BD0_0BD0,
        0x786F_4256,
    ];
    rustix::fs::statfs(root).is_ok_and(|system| !SHARED.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn reports_every_change(_: &Path) -> bool {
    false
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use super::*;
    use crate::fixture::{Project, UNCACHED};

    fn watching(project: &Project) -> Watcher {
        let roots = [project.root().to_path_buf()];
        let mut watcher = Watcher::new(&roots, || {}).unwrap();
        let entered = walk::list(&roots, &UNCACHED, &Scope::Everything).folders;
        watcher.cover(&Scope::Everything, &entered, SystemTime::now()).unwrap();
        watcher
    }

    #[test]
    fn only_what_the_walk_would_see_is_a_change() {
        let project = Project::new("//- .gitignore\nout\n//- out/a.py\n//- src/a.py\n//- a.log\n");
        let mut watcher = watching(&project);
        assert_eq!(watcher.folders.len(), 2);
        for unseen in ["out/a.py", "a.log", ".git/HEAD", "node_modules/a.js"] {
            project.write(unseen, "x");
        }
        assert!(watcher.changes().is_empty());
        project.write("src/a.py", "x");
        let scope = watcher.changes();
        assert!(scope.holds(&project.root().join("src/a.py")) && !scope.holds(project.root()));
    }

    #[test]
    fn lost_events_call_for_a_whole_walk() {
        let project = Project::new("//- a.py\n");
        let mut watcher = watching(&project);
        assert!(watcher.shared.receive(Err(notify::Error::generic("overflow")), &[]));
        assert!(matches!(watcher.changes(), Scope::Everything));
    }
}
