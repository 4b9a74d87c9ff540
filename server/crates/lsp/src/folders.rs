//! The folders that the editor has open, and the two names of each file in them.
//!
//! Inside the server a file goes by its real path, with symlinks resolved. Towards the editor it
//! goes by the editor's own spelling, or a jump to a reference would open a second buffer.

use std::path::{Path, PathBuf};

use cowrite_workspace::project_root;
use lsp_types::{InitializeParams, Url};

#[derive(Clone, Debug, Default)]
pub(crate) struct Folders {
    folders: Vec<Folder>,
}

#[derive(Clone, Debug)]
struct Folder {
    /// The workspace folder. None for the folder of a lone file.
    named: Option<PathBuf>,
    /// The real path of the project that the folder belongs to.
    root: PathBuf,
    /// The real path and the editor's spelling of the folder, and of each of its ancestors.
    spellings: Vec<(PathBuf, PathBuf)>,
}

impl Folder {
    fn new(path: &Path, named: bool) -> Self {
        // An editor may name a lone file as its workspace folder.
        let folder = path.parent().filter(|_| !named || path.is_file()).unwrap_or(path);
        Self {
            named: named.then(|| path.to_owned()),
            root: project_root(&resolve(folder)),
            spellings: folder.ancestors().map(|it| (resolve(it), it.to_owned())).collect(),
        }
    }
}

impl Folders {
    /// Takes `workspaceFolders`, or else the older `rootUri`, or else the oldest `rootPath`.
    pub(crate) fn new(params: &InitializeParams) -> Self {
        #[expect(deprecated, reason = "some clients send nothing else")]
        let root_path = params.root_path.as_ref().and_then(|it| Url::from_file_path(it).ok());
        let mut folders = Self::default();
        for folder in params.workspace_folders.iter().flatten() {
            folders.add(&folder.uri);
        }
        if folders.folders.is_empty()
            && let Some(root) = params.root_uri.as_ref().or(root_path.as_ref())
        {
            folders.add(root);
        }
        folders
    }

    pub(crate) fn add(&mut self, uri: &Url) {
        self.folders.extend(spelled_path(uri).map(|path| Folder::new(&path, true)));
    }

    pub(crate) fn remove(&mut self, uri: &Url) {
        if let Some(path) = spelled_path(uri) {
            self.folders.retain(|folder| folder.named.as_ref() != Some(&path));
        }
    }

    /// With no workspace folder, each file brings its own project. With one, a file from elsewhere
    /// is more likely a library's source, and brings nothing.
    pub(crate) fn adopt_lone_file(&mut self, uri: &Url) {
        let Some(path) = spelled_path(uri) else { return };
        if self.folders.iter().all(|folder| folder.named.is_none()) {
            let adopted = Folder::new(&path, false);
            if self.folders.iter().all(|folder| folder.root != adopted.root) {
                self.folders.push(adopted);
            }
        }
    }

    /// The real paths of the projects to index, sorted and without repeats.
    pub(crate) fn roots(&self) -> Vec<PathBuf> {
        let mut roots: Vec<_> = self.folders.iter().map(|folder| folder.root.clone()).collect();
        roots.sort();
        roots.dedup();
        roots
    }

    /// The real paths of the workspace folders.
    pub(crate) fn opened(&self) -> Vec<PathBuf> {
        let named = self.folders.iter().filter_map(|folder| folder.named.as_deref());
        named.filter(|path| path.is_dir()).map(resolve).collect()
    }

    /// The editor's name for the file at the real `path`.
    pub(crate) fn uri(&self, path: &Path) -> Option<Url> {
        let nearest = (self.folders.iter().flat_map(|folder| &folder.spellings))
            .filter_map(|(real, spelled)| Some((spelled, path.strip_prefix(real).ok()?)))
            .min_by_key(|(_, rest)| rest.as_os_str().len());
        Url::from_file_path(nearest.map_or(path.to_owned(), |(folder, rest)| folder.join(rest)))
            .ok()
    }
}

/// The real path of the file that `uri` names, whether or not it exists.
pub(crate) fn real_path(uri: &Url) -> Option<PathBuf> {
    spelled_path(uri).map(|path| resolve(&path))
}

fn spelled_path(uri: &Url) -> Option<PathBuf> {
    // `to_file_path` ignores the scheme, and `git:/a.py` is not the file `/a.py`.
    (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten()
}

/// Resolves symlinks in as much of `path` as exists.
fn resolve(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|ancestor| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
