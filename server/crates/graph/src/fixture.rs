//! Projects written as one string, with the expected references marked in their text.
//!
//! `//- path` starts a file. A marker stands just before a name: `«=a»` on the definition of a
//! symbol `a`, `«a»` on each reference to it, and `«?a»` on each possible one. `«a,b»` marks both.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::{Graph, Location, Options};

pub(crate) const UNCACHED: Options = Options {
    cache_dir: None,
    home: None,
    exclude: Vec::new(),
    opened: Vec::new(),
    progress: None,
};

/// A path in the project, a line and a byte column.
type Place = (String, u32, u32);

pub(crate) struct Project {
    folder: TempDir,
    markers: BTreeMap<String, Vec<Place>>,
}

impl Project {
    pub(crate) fn new(fixture: &str) -> Self {
        let mut project = Self { folder: TempDir::new().unwrap(), markers: BTreeMap::new() };
        for file in fixture.split("//- ").skip(1) {
            let (path, marked) = file.split_once('\n').unwrap();
            let mut text = String::new();
            for piece in marked.split('«') {
                let (labels, rest) = piece.split_once('»').unwrap_or(("", piece));
                let column = text.len() - text.rfind('\n').map_or(0, |end| end + 1);
                let place = (path.to_owned(), text.matches('\n').count() as u32, column as u32);
                for label in labels.split_terminator(',') {
                    project.markers.entry(label.to_owned()).or_default().push(place.clone());
                }
                text.push_str(rest);
            }
            project.write(path, &text);
        }
        project
    }

    pub(crate) fn root(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn graph(&self) -> Graph {
        Graph::build(&[self.root().to_path_buf()], &UNCACHED)
    }

    /// As `path:line:column`, counted from one.
    fn show(places: impl IntoIterator<Item = Place>) -> Vec<String> {
        let mut places: Vec<_> = places.into_iter().collect();
        places.sort();
        places
            .into_iter()
            .map(|(path, line, column)| format!("{path}:{}:{}", line + 1, column + 1))
            .collect()
    }

    fn place(&self, Location { path, range }: Location) -> Place {
        let path = path.strip_prefix(self.root()).unwrap().to_string_lossy().replace('\\', "/");
        (path, range.start.line, range.start.column)
    }
}

/// Asserts that each marked definition has exactly its marked references.
#[track_caller]
pub(crate) fn check(fixture: &str) {
    let project = Project::new(fixture);
    let (graph, mut faults) = (project.graph(), Vec::new());
    assert!(!project.markers.is_empty(), "the fixture marks nothing");
    for (marker, places) in &project.markers {
        let Some(label) = marker.strip_prefix('=') else {
            assert!(
                project.markers.contains_key(&format!("={}", marker.trim_start_matches('?'))),
                "{marker} is not defined"
            );
            continue;
        };
        let (path, line, column) = &places[0];
        let definitions = graph.definitions_at(&project.root().join(path), *line, *column);
        assert_eq!(definitions.len(), 1, "the definition of {label}: {definitions:?}");
        let references = graph.references(definitions[0].id);
        for (label, found) in
            [(label.to_owned(), references.resolved), (format!("?{label}"), references.possible)]
        {
            let found = Project::show(found.into_iter().map(|location| project.place(location)));
            let marked = Project::show(project.markers.get(&label).cloned().unwrap_or_default());
            let missed: Vec<_> = marked.iter().filter(|place| !found.contains(place)).collect();
            let extra: Vec<_> = found.iter().filter(|place| !marked.contains(place)).collect();
            if found != marked {
                faults.push(format!("{label}: missed {missed:?}, extra {extra:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
