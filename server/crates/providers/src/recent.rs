//! The models that answered last, in any session of any process.

use std::path::PathBuf;

use cowrite_config::Dirs;

use crate::stored;

const REMEMBERED: usize = 20;

/// Without folders it remembers nothing.
#[derive(Clone, Default)]
pub(crate) struct Recent(Option<PathBuf>);

impl Recent {
    pub(crate) fn new(dirs: &Dirs) -> Self {
        Self(Some(dirs.data().join("recent-models.json")))
    }

    /// Each is a `provider/model`, the latest first.
    pub(crate) fn ids(&self) -> Vec<String> {
        self.0.as_deref().and_then(stored::read).unwrap_or_default()
    }

    pub(crate) fn note(&self, provider: &str, model: &str) {
        let (id, mut ids) = (format!("{provider}/{model}"), self.ids());
        if let Some(path) = self.0.as_deref().filter(|_| ids.first() != Some(&id)) {
            ids.retain(|earlier| *earlier != id);
            ids.insert(0, id);
            ids.truncate(REMEMBERED);
            stored::write(path, ids);
        }
    }
}
