//! A small versioned JSON file about one project, kept outside it so that no repository can bring
//! its own. It is replaced whole: by lock, temporary file, sync and rename.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::{remedy, replace_file};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    project: PathBuf,
    #[serde(flatten)]
    content: T,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredFile {
    pub(crate) path: PathBuf,
    /// The real root, whichever link it was opened through.
    project: PathBuf,
}

impl StoredFile {
    pub(crate) fn new(folder: &Path, project_root: &Path) -> Self {
        let project = project_root.canonicalize().unwrap_or_else(|_| project_root.into());
        let name = format!("{:032x}.json", xxh3_128(project.as_os_str().as_encoded_bytes()));
        Self { path: folder.join(name), project }
    }

    /// The default if there is no file.
    pub(crate) fn read<T: DeserializeOwned + Default>(&self) -> io::Result<T> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }

        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
            bytes => bytes?,
        };
        // Before the rest, which a later format may lay out differently.
        if serde_json::from_slice::<Versioned>(&bytes)?.format > FORMAT {
            return Err(io::Error::new(ErrorKind::Unsupported, "it is from a newer Cowrite"));
        }
        match serde_json::from_slice(&bytes)? {
            Envelope { project, content, .. } if project == self.project => Ok(content),
            _ => Err(io::Error::other("it is for another project")),
        }
    }

    /// Changes what is stored now, whatever other processes have done meanwhile.
    pub(crate) fn update<T: Serialize + DeserializeOwned + Default>(
        &self,
        change: impl FnOnce(&mut T),
    ) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let lock = File::create(self.path.with_extension("lock"))?;
        lock.lock()?;
        let mut content = self.read()?;
        change(&mut content);
        let envelope = Envelope { format: FORMAT, project: self.project.clone(), content };
        replace_file(&self.path, serde_json::to_vec_pretty(&envelope)?)?;
        // Otherwise a power cut could bring back what was revoked. Windows cannot open a folder.
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    }
}

/// What to do about a failure of a [`StoredFile`].
pub(crate) fn next_step(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::Unsupported => "Update Cowrite.",
        _ => remedy(error).unwrap_or("Mend or remove that file."),
    }
}
