//! One graph per project: built on first use, off the async thread, and shared by its sessions.
//!
//! Each use first catches up with the disk and with the asking session's unsaved buffers.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use cowrite_agent::{Site, ToolError};
use cowrite_graph::{Graph, Options, Report};
use cowrite_workspace::Project;

pub(crate) struct Graphs {
    cache_dir: PathBuf,
    /// By roots.
    projects: Mutex<HashMap<Vec<PathBuf>, Slot>>,
}

/// Empty until the first use has built the graph. Its lock lets one use through at a time.
type Slot = Arc<Mutex<Option<Indexed>>>;

pub(super) struct Indexed {
    pub(super) graph: Graph,
    /// The asking session's folder.
    cwd: PathBuf,
    /// The files whose text is not the disk's.
    overlaid: HashSet<PathBuf>,
}

impl Graphs {
    pub(crate) fn new(cache_dir: PathBuf) -> Arc<Self> {
        Arc::new(Self { cache_dir, projects: Mutex::default() })
    }

    /// The files as last indexed, if the graph has been built and is not in use. It never waits.
    pub(crate) fn files_if_ready(&self, project: &Project) -> Option<Vec<Arc<Path>>> {
        let roots: Vec<_> = project.roots().iter().map(|root| real(root)).collect();
        let slot = self.projects.lock().ok()?.get(&roots)?.clone();
        Some(slot.try_lock().ok()?.as_ref()?.graph.files())
    }

    pub(super) async fn consult<T: Send + 'static>(
        &self,
        site: Site<'_>,
        job: impl FnOnce(&mut Indexed) -> T + Send + 'static,
    ) -> Result<T, ToolError> {
        let project = site.workspace.project();
        let roots: Vec<_> = project.roots().iter().map(|root| real(root)).collect();
        let cwd = real(project.cwd());
        let opened: Vec<_> = project.extra_roots().map(real).chain([cwd.clone()]).collect();
        let mut unsaved = site.workspace.unsaved_texts().await;
        unsaved.retain(|path, _| roots.iter().any(|root| path.starts_with(root)));
        site.workspace.explain_breadth();
        let slot = {
            let mut projects = self.projects.lock().unwrap_or_else(PoisonError::into_inner);
            // A sub-agent's worktree goes away, and its graph must not stay.
            projects.retain(|roots, _| roots.iter().any(|root| root.exists()));
            projects.entry(roots.clone()).or_default().clone()
        };
        let options = Options {
            cache_dir: Some(self.cache_dir.clone()),
            exclude: site.settings.graph.exclude.clone(),
            opened,
            ..Options::default()
        };

        let working = tokio::task::spawn_blocking(move || {
            let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
            // Taken out while it is in use, so that a panic leaves nothing half updated.
            let mut indexed = slot.take().unwrap_or_else(|| {
                let graph = Graph::watch(&roots, &options, || {});
                Indexed { graph, cwd: PathBuf::new(), overlaid: HashSet::new() }
            });
            indexed.graph.set_exclude(&options.exclude);
            indexed.graph.set_opened(&options.opened);
            indexed.catch_up(cwd, &unsaved);
            let answer = job(&mut indexed);
            *slot = Some(indexed);
            answer
        });
        Ok(working.await?)
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Indexed {
    fn catch_up(&mut self, cwd: PathBuf, unsaved: &HashMap<PathBuf, String>) {
        self.cwd = cwd;
        for path in self.overlaid.extract_if(|path| !unsaved.contains_key(path)) {
            self.graph.clear_overlay(&path);
        }
        self.graph.refresh();
        unsaved.iter().for_each(|(path, text)| self.overlay(path, text));
    }

    /// Lasts until the end of this use.
    pub(super) fn overlay(&mut self, path: &Path, text: &str) {
        self.graph.set_overlay(path, text);
        self.overlaid.insert(path.into());
    }

    pub(super) fn report<'a>(&'a self, within: Option<&'a Path>) -> Report<'a> {
        Report { graph: &self.graph, cwd: &self.cwd, within }
    }
}

/// A tool's optional `path`. The graph holds only the project's files, so naming another path
/// reads nothing.
pub(super) fn scope(project: &Project, path: Option<&str>) -> Result<Option<PathBuf>, ToolError> {
    let path =
        path.filter(|path| !path.is_empty()).map(|path| project.resolve(path)).transpose()?;
    Ok(path.map(|path| path.resolved().into()))
}
