//! Paths in JSON, TOML and HTML that name other indexed files.
//!
//! Extractors record whatever looks like a path. It is a link only while such a file is indexed.

use std::path::Path;
use std::sync::Arc;

use crate::graph::Graph;
use crate::index::{FileId, Index};
use crate::language::join_lexically;
use crate::position::Location;
use crate::query::locate;

/// What a path that names a folder, or leaves out `.json`, stands for.
const ENDINGS: &[&str] =
    &["", ".json", "/index.html", "/Cargo.toml", "/tsconfig.json", "/package.json"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    /// The path as it is written.
    pub location: Location,
    pub target: Arc<Path>,
}

impl Graph {
    /// The links in a file, in source order.
    pub fn links_from(&self, path: &Path) -> Vec<Link> {
        self.index.file(path).into_iter().flat_map(|file| links(&self.index, file)).collect()
    }

    /// The places that link to a file, sorted.
    pub fn links_to(&self, path: &Path) -> Vec<Location> {
        let all = self.index.files().flat_map(|file| links(&self.index, file));
        let mut places: Vec<_> =
            all.filter(|link| *link.target == *path).map(|link| link.location).collect();
        places.sort_unstable();
        places
    }
}

fn links(index: &Index, file: FileId) -> impl Iterator<Item = Link> {
    index[file].facts.links.iter().filter_map(move |(span, written)| {
        let target = follow(index, index[file].folder(), written).filter(|&to| to != file)?;
        Some(Link { location: locate(index, file, *span), target: index[target].path.clone() })
    })
}

/// A path from a site's root starts at the nearest folder above in which it names a file.
fn follow(index: &Index, folder: &Path, written: &str) -> Option<FileId> {
    let starts = folder.ancestors().take(if written.starts_with('/') { usize::MAX } else { 1 });
    let relative = format!("./{}", written.trim_start_matches('/'));
    starts.flat_map(|start| ENDINGS.iter().map(move |ending| (start, ending))).find_map(
        |(start, ending)| index.file(&join_lexically(start, &format!("{relative}{ending}"))),
    )
}
