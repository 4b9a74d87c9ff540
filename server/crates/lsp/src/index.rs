//! The thread that owns the graph.
//!
//! Jobs run in the order sent, so a query waits for the build and sees every earlier change.
//! Changes are only noted as they come, and applied when the queue is empty or a query needs them:
//! a burst of keystrokes costs one parse. A panic costs the one job that caused it.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Instant;
use std::{io, mem, thread};

use cowrite_graph::{Graph, Options};
use ropey::Rope;

/// After a scan for changes on disk, the next waits this many times as long as that one took.
const SCAN_REST_FACTOR: u32 = 10;
/// With more changed paths than this, as after a branch switch, the whole disk is scanned once.
const MAX_SINGLE_REFRESHES: usize = 32;

pub(crate) enum Job {
    /// Index these projects, and no others.
    Roots(Vec<PathBuf>),
    /// A buffer's text, or `None` once it is closed.
    Buffer(PathBuf, Option<Rope>),
    ChangedOnDisk(Vec<PathBuf>),
    /// The editor reports changes on disk from now on, so queries need not look for them.
    TrustWatcher,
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
    jobs: mpsc::Sender<Job>,
}

impl Index {
    pub(crate) fn spawn(
        options: Options,
        report: impl Fn(Report) + Send + 'static,
    ) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel();
        thread::Builder::new()
            .name("index".into())
            .spawn(move || Worker::new(options, Box::new(report)).run(&queue))?;
        Ok(Self { jobs })
    }

    pub(crate) fn send(&self, job: Job) {
        // The thread survives panics, so it listens for as long as `self` lives.
        _ = self.jobs.send(job);
    }
}

struct Worker {
    options: Options,
    report: Box<dyn Fn(Report)>,
    roots: Vec<PathBuf>,
    /// None until built for the current roots.
    graph: Option<Graph>,
    buffers: HashMap<PathBuf, Rope>,
    stale_buffers: HashSet<PathBuf>,
    stale_files: HashSet<PathBuf>,
    /// When a query may next scan the disk. None if the editor watches it for us.
    next_scan: Option<Instant>,
    reported_limits: HashSet<String>,
    has_answered: bool,
}

impl Worker {
    fn new(options: Options, report: Box<dyn Fn(Report)>) -> Self {
        Self {
            options,
            report,
            roots: Vec::new(),
            graph: None,
            buffers: HashMap::new(),
            stale_buffers: HashSet::new(),
            stale_files: HashSet::new(),
            next_scan: Some(Instant::now()),
            reported_limits: HashSet::new(),
            has_answered: false,
        }
    }

    fn run(mut self, queue: &mpsc::Receiver<Job>) {
        while let Ok(first) = queue.recv() {
            for job in [first].into_iter().chain(queue.try_iter()) {
                survive(|| self.take(job));
            }
            survive(|| _ = self.catch_up(false));
        }
    }

    fn take(&mut self, job: Job) {
        match job {
            Job::Roots(roots) if roots == self.roots => {}
            Job::Roots(roots) => (self.roots, self.graph) = (roots, None),
            Job::Buffer(path, text) => {
                match text {
                    Some(text) => self.buffers.insert(path.clone(), text),
                    None => self.buffers.remove(&path),
                };
                self.stale_buffers.insert(path);
            }
            Job::ChangedOnDisk(paths) => self.stale_files.extend(paths),
            Job::TrustWatcher => self.next_scan = None,
            Job::Query(query) => {
                query(self.catch_up(self.next_scan.is_some_and(|due| due <= Instant::now())));
                self.has_answered = true;
            }
        }
    }

    /// Brings the graph up to date with all that was noted, and with the whole disk if `scan`.
    fn catch_up(&mut self, scan: bool) -> &Graph {
        let (mut graph, mut changed) = match self.graph.take() {
            Some(mut graph) => {
                let changed = self.read_disk(&mut graph, scan);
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
        let graph = Graph::build(&self.roots, &self.options);
        self.stale_files.clear();
        self.stale_buffers = self.buffers.keys().cloned().collect();
        for limit in graph.limits() {
            if self.reported_limits.insert(limit.clone()) {
                (self.report)(Report::Limit(limit));
            }
        }
        graph
    }

    /// Returns whether the graph changed.
    fn read_disk(&mut self, graph: &mut Graph, scan: bool) -> bool {
        let stale = mem::take(&mut self.stale_files);
        if !scan && stale.len() <= MAX_SINGLE_REFRESHES {
            return graph.refresh_paths(stale);
        }
        let started = Instant::now();
        let changed = graph.refresh();
        if let Some(due) = &mut self.next_scan {
            *due = Instant::now() + started.elapsed() * SCAN_REST_FACTOR;
        }
        changed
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
        let index = Index::spawn(Options::default(), |_| {}).unwrap();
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
