//! What a diff reaches: the users of the definitions that it changes, and of those that it removes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cowrite_agent::Site;
use cowrite_graph::{Definition, Kind, Operation};

use super::graphs::{Graphs, Indexed};
use crate::describing::capped;

const MAX_BYTES: usize = 8_000;
const MAX_LINES_EACH: usize = 12;
const READY_WITHIN: Duration = Duration::from_secs(30);

pub(crate) struct Touched {
    pub(crate) path: PathBuf,
    /// Counted from 1, in the new text.
    pub(crate) lines: Vec<u32>,
    /// Its earlier path and text.
    pub(crate) before: Option<(PathBuf, String)>,
}

pub(crate) async fn impact(graphs: &Graphs, files: Vec<Touched>, site: Site<'_>) -> Option<String> {
    let answer = graphs.consult(site, move |indexed| {
        let subjects: Vec<_> = files.iter().flat_map(|file| changed(indexed, file)).collect();
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for (index, subject) in subjects.iter().enumerate() {
            if bytes > MAX_BYTES {
                entries
                    .push(format!("[{} more changed. Ask graph_query.]", subjects.len() - index));
                break;
            }
            let report = indexed.report(Some(&subject.location.path));
            if let Ok(answer) = report.answer(Operation::Impact, Some(&subject.qualified_name)) {
                let entry = shortened(answer.lines().map(str::to_owned).collect());
                bytes += entry.len();
                entries.push(entry);
            }
        }
        // Last, because it puts old texts in the graph. First in the answer, as the likelier bug.
        let removed = files.iter().flat_map(|file| removed_but_used(indexed, file));
        let removed = shortened(removed.collect());
        [removed].into_iter().chain(entries).collect::<Vec<_>>().join("\n")
    });
    match tokio::time::timeout(READY_WITHIN, answer).await {
        Ok(Ok(text)) if text.trim().is_empty() => None,
        Ok(Ok(text)) => Some(format!("<impact>\n{}\n</impact>", text.trim())),
        _ => Some("The graph is not ready. Ask graph_query for the impact of what changed.".into()),
    }
}

/// The innermost definition around each changed line.
fn changed(indexed: &Indexed, file: &Touched) -> Vec<Definition> {
    let mut definitions = indexed.graph.definitions(&file.path);
    definitions.retain(|definition| definition.kind != Kind::Key);
    let around = |&line: &u32| {
        definitions.iter().rfind(|definition| {
            (definition.extent.start.line + 1..=definition.extent.end.line + 1).contains(&line)
        })
    };
    let mut seen = HashSet::new();
    let found = file.lines.iter().filter_map(around);
    found.filter(|definition| seen.insert(definition.id)).cloned().collect()
}

fn removed_but_used(indexed: &mut Indexed, file: &Touched) -> Vec<String> {
    let Some((path, text)) = &file.before else { return Vec::new() };
    let remaining: HashSet<_> = indexed
        .graph
        .definitions(path)
        .into_iter()
        .map(|definition| definition.qualified_name)
        .collect();
    indexed.overlay(path, text);
    let cwd = indexed.report(None).cwd;
    let show = |path: &Path| path.strip_prefix(cwd).unwrap_or(path).display().to_string();
    let mut lines = Vec::new();
    for definition in indexed.graph.definitions(path) {
        if remaining.contains(&definition.qualified_name) {
            continue;
        }
        let uses = indexed.graph.references(definition.id).resolved;
        let places: Vec<_> =
            (uses.iter().filter(|place| *place.path != **path).take(MAX_LINES_EACH))
                .map(|place| format!("{}:{}", show(&place.path), place.range.start.line + 1))
                .collect();
        if !places.is_empty() {
            let (name, places) = (&definition.qualified_name, places.join(", "));
            lines.push(format!("{name} is gone from {}, and still used at {places}", show(path)));
        }
    }
    indexed.graph.clear_overlay(path);
    lines
}

fn shortened(lines: Vec<String>) -> String {
    capped(lines, MAX_LINES_EACH, |more| format!("[{more} more lines. Ask graph_query.]"))
        .join("\n")
}
