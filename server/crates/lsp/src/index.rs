//! The thread that owns the graph.
//!
//! Jobs run in the order sent, so a query waits for the build and sees every earlier change.
//! Changes are only noted as they come, and applied when the queue is empty or a query needs them:
//! a burst of keystrokes costs one parse. A change on disk is taken in unasked, after a pause.
//! A panic costs the one job that caused it.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use cowrite_config::{Dirs, Settings};
use cowrite_graph::{Graph, OnProgress, Options};
use ropey::Rope;

/// Lets a save or a branch switch end before the disk is read, unless a query comes first.
const DISK_PAUSE: Duration = Duration::from_millis(50);
/// Without a watcher, each query scans the disk, unless a scan takes longer than this.
const QUICK_SCAN: Duration = Duration::from_millis(20);
/// After a slower one, the next waits this many times as long as that one took.
const SCAN_REST_FACTOR: u32 = 10;

pub(crate) enum Job {
    /// Index these projects, and no others. The editor has the `opened` folders of them open.
    Roots {
        roots: Vec<PathBuf>,
        opened: Vec<PathBuf>,
    },
    /// A buffer's text, or `None` once it is closed.
    Buffer(PathBuf, Option<Rope>),
    ChangedOnDisk(Vec<PathBuf>),
    /// The editor reports changes on disk from now on, so queries need not scan for them.
    TrustWatcher,
    /// The graph's own watcher has news.
    Woken,
    Query(Box<dyn FnOnce(&Graph) + Send>),
}

pub(crate) enum Report {
    /// Earlier answers may be out of date.
    Changed,
    /// Tells the user why something is not indexed.
    Limit(String),
}

/// The thread ends when this is dropped.
pub(crate) struct Index {
    jobs: Arc<mpsc::Sender<Job>>,
}

impl Index {
    /// With no `dirs`, there is no cache and there are no settings.
    pub(crate) fn spawn(
        dirs: Option<Dirs>,
        progress: OnProgress,
        report: impl Fn(Report) + Send + 'static,
    ) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let jobs = Arc::new(jobs);
        let own_jobs = Arc::downgrade(&jobs);
        let run = move || Worker::new(dirs, progress, own_jobs, Box::new(report)).run(&queue);
        thread::Builder::new().name("index".into()).spawn(run)?;
        Ok(Self { jobs })
    }

    pub(crate) fn send(&self, job: Job) {
        // The thread survives panics, so it listens for as long as `self` lives.
        _ = self.jobs.send(job);
    }
}

struct Worker {
    dirs: Option<Dirs>,
    options: Options,
    jobs: Weak<mpsc::Sender<Job>>,
    report: Box<dyn Fn(Report)>,
    roots: Vec<PathBuf>,
    /// None until built for the current roots.
    graph: Option<Graph>,
    buffers: HashMap<PathBuf, Rope>,
    stale_buffers: HashSet<PathBuf>,
    stale_files: HashSet<PathBuf>,
    editor_watches: bool,
    /// When the disk may next be scanned.
    next_scan: Instant,
    /// When to take in the watcher's news.
    refresh_due: Option<Instant>,
    reported_limits: HashSet<String>,
    has_answered: bool,
}

impl Worker {
    fn new(
        dirs: Option<Dirs>,
        progress: OnProgress,
        jobs: Weak<mpsc::Sender<Job>>,
        report: Box<dyn Fn(Report)>,
    ) -> Self {
        let cache_dir = dirs.as_ref().map(Dirs::cache);
        Self {
            dirs,
            options: Options { cache_dir, progress: Some(progress), ..Options::default() },
            jobs,
            report,
            roots: Vec::new(),
            graph: None,
            buffers: HashMap::new(),
            stale_buffers: HashSet::new(),
            stale_files: HashSet::new(),
            editor_watches: false,
            next_scan: Instant::now(),
            refresh_due: None,
            reported_limits: HashSet::new(),
            has_answered: false,
        }
    }

    fn run(mut self, queue: &mpsc::Receiver<Job>) {
        loop {
            let patience =
                self.refresh_due.map(|due| due.saturating_duration_since(Instant::now()));
            let first = match queue.recv_timeout(patience.unwrap_or(Duration::MAX)) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
                received => received.ok(),
            };
            for job in first.into_iter().chain(queue.try_iter()) {
                survive(|| self.take(job));
            }
            let is_due = self.refresh_due.take_if(|due| *due <= Instant::now()).is_some();
            survive(|| _ = self.catch_up(is_due));
        }
    }

    fn take(&mut self, job: Job) {
        match job {
            Job::Roots { roots, opened } => {
                self.options.opened = opened;
                if roots != self.roots {
                    (self.roots, self.graph) = (roots, None);
                }
            }
            Job::Buffer(path, text) => {
                match text {
                    Some(text) => self.buffers.insert(path.clone(), text),
                    None => self.buffers.remove(&path),
                };
                self.stale_buffers.insert(path);
            }
            Job::ChangedOnDisk(paths) => self.stale_files.extend(paths),
            Job::TrustWatcher => self.editor_watches = true,
            Job::Woken => {
                self.refresh_due.get_or_insert(self.next_scan.max(Instant::now() + DISK_PAUSE));
            }
            Job::Query(query) => {
                let is_cheap = self.graph.as_ref().is_some_and(Graph::is_watching);
                let must_scan = !self.editor_watches && self.next_scan <= Instant::now();
                self.catch_up(is_cheap || must_scan).ask_many(query);
                self.has_answered = true;
            }
        }
    }

    /// Brings the graph up to date with all that was noted, and with the whole disk if `scan`.
    fn catch_up(&mut self, scan: bool) -> &Graph {
        let (mut graph, mut changed) = match self.graph.take() {
            Some(mut graph) => {
                let changed =
                    graph.set_opened(&self.options.opened) | self.read_disk(&mut graph, scan);
                (graph, changed)
            }
            None => (self.build(), true),
        };
        for path in self.stale_buffers.drain() {
            changed = true;
            survive(|| match self.buffers.get(&path) {
                Some(text) => graph.set_overlay(&path, &text.to_string()),
                None => graph.clear_overlay(&path),
            });
        }
        if changed && self.has_answered {
            (self.report)(Report::Changed);
        }
        self.graph.insert(graph)
    }

    fn build(&mut self) -> Graph {
        self.read_settings();
        let jobs = self.jobs.clone();
        let wake = move || _ = jobs.upgrade().map(|jobs| jobs.send(Job::Woken));
        let graph = Graph::watch(&self.roots, &self.options, wake);
        self.stale_files.clear();
        self.stale_buffers = self.buffers.keys().cloned().collect();
        graph.limits().into_iter().for_each(|limit| self.report_once(limit));
        graph
    }

    /// Returns whether the graph changed.
    fn read_disk(&mut self, graph: &mut Graph, scan: bool) -> bool {
        let stale = mem::take(&mut self.stale_files);
        if !scan {
            return graph.refresh_paths(stale);
        }
        self.read_settings();
        let mut changed = graph.set_exclude(&self.options.exclude) | graph.refresh_paths(stale);
        let started = Instant::now();
        changed |= graph.refresh();
        if !graph.is_watching() && started.elapsed() > QUICK_SCAN {
            self.next_scan = Instant::now() + started.elapsed() * SCAN_REST_FACTOR;
        }
        graph.limits().into_iter().for_each(|limit| self.report_once(limit));
        changed
    }

    /// While a settings file is broken, the patterns stay as they were.
    fn read_settings(&mut self) {
        let Some(dirs) = &self.dirs else { return };
        let of_root =
            |root: &PathBuf| Settings::proposal(dirs, root).map(|it| it.settings.graph.exclude);
        match self.roots.iter().map(of_root).collect::<Result<Vec<_>, _>>() {
            Ok(patterns) => self.options.exclude = patterns.concat(),
            Err(error) => self.report_once(format!("`graph.exclude` cannot be read: {error}")),
        }
    }

    fn report_once(&mut self, limit: String) {
        if self.reported_limits.insert(limit.clone()) {
            (self.report)(Report::Limit(limit));
        }
    }
}

/// Runs `work`, and carries on if it panics. The panic hook has logged the details.
pub(crate) fn survive(work: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        tracing::error!("carrying on after a panic");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_one_query() {
        let index = Index::spawn(None, Arc::new(|_| {}), |_| {}).unwrap();
        let path = std::env::temp_dir().join("never-saved.py");
        index.send(Job::Buffer(path.clone(), Some("def kept(): pass\n".into())));
        index.send(Job::Query(Box::new(|_| panic!("a bug in a feature"))));

        let (reply, answer) = mpsc::channel();
        index.send(Job::Query(Box::new(move |graph| {
            reply.send(graph.definitions(&path)[0].name.clone()).unwrap();
        })));
        assert_eq!(answer.recv().unwrap(), "kept");
    }
}
