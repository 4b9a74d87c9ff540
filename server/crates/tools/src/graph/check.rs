//! Checks a change against the graph: which uses does it leave behind, and does it still parse?
//!
//! The changed files alone tell whether any definition is affected. So an edit inside a body
//! stays quiet, and never waits for the project's graph.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cowrite_agent::{Site, Warning};
use cowrite_graph::{Definition, Graph, Kind, Location, Options, Use};
use cowrite_workspace::{Change, DIFF_TIME, LineEnds};
use similar::{DiffOp, TextDiff};

use super::Graphs;
use super::graphs::Indexed;
use crate::describing::capped;

const MAX_DEFINITIONS: usize = 10;
const MAX_PLACES: usize = 15;

/// One file before and after, with LF line ends. An absent file is an empty one.
struct Revision {
    path: PathBuf,
    label: String,
    before: String,
    after: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Altered,
    Removed,
}

/// A definition of the old text that the new text does not have in the same form.
struct Affected {
    location: Location,
    fate: Fate,
}

/// The uses of an affected definition, by their places in the new text.
struct Uses {
    name: String,
    fate: Fate,
    resolved: Vec<Location>,
    possible: Vec<Location>,
    overrides: Vec<Location>,
}

pub(super) async fn check(graphs: &Graphs, change: &Change, site: Site<'_>) -> Option<Warning> {
    let text =
        |text: &Option<String>| LineEnds::Lf.convert(text.as_deref().unwrap_or("")).into_owned();
    let revisions: Vec<_> = (change.files.iter())
        .filter(|file| Graph::supports(file.path.resolved()))
        .map(|file| Revision {
            path: file.path.resolved().into(),
            label: file.path.to_string(),
            before: text(&file.base),
            after: text(&file.proposed),
        })
        .collect();
    if revisions.is_empty() {
        return None;
    }
    let compared = tokio::task::spawn_blocking(move || (compare(&revisions), revisions));
    let ((errors, affected), revisions) = compared.await.ok()?;
    let mut left = Vec::new();
    if !affected.is_empty() {
        let job = move |indexed: &mut Indexed| left_behind(indexed, &revisions, &affected);
        left = graphs.consult(site, job).await.ok()?;
    }
    let headline = match (errors.is_empty(), left.is_empty()) {
        (true, true) => return None,
        (true, false) => "leaves uses behind",
        (false, _) => "adds a syntax error",
    };
    Some(Warning { headline: headline.into(), details: [errors, left].concat().join("\n") })
}

/// The new syntax errors as sentences, and the definitions that are affected.
fn compare(revisions: &[Revision]) -> (Vec<String>, Vec<Affected>) {
    let mut graph = Graph::build(&[], &Options::default());
    let (mut errors, mut affected) = (Vec::new(), Vec::new());
    for revision in revisions {
        let [(old, old_errors), (new, new_errors)] =
            [&revision.before, &revision.after].map(|text| {
                graph.set_overlay(&revision.path, text);
                (graph.definitions(&revision.path), graph.syntax_errors(&revision.path))
            });
        if new_errors.len() > old_errors.len() {
            let kept = kept_lines(revision);
            let was_there =
                |line| old_errors.iter().any(|old| kept.get(&old.start.line) == Some(&line));
            let mut lines = new_errors.iter().map(|error| error.start.line);
            let line = lines.find(|&line| !was_there(line)).unwrap_or(new_errors[0].start.line);
            errors.push(format!("This adds a syntax error at {}:{}.", revision.label, line + 1));
            // What a broken file seems to define is not to be trusted.
            continue;
        }
        let mut successors = HashMap::<_, Vec<_>>::new();
        for definition in &new {
            successors
                .entry(definition.qualified_name.as_str())
                .or_default()
                .push(interface(definition));
        }
        affected.extend(old.into_iter().filter_map(|definition| {
            let fate = match successors.get(definition.qualified_name.as_str()) {
                None => Fate::Removed,
                Some(forms) if forms.contains(&interface(&definition)) => return None,
                Some(_) => Fate::Altered,
            };
            Some(Affected { location: definition.location, fate })
        }));
    }
    (errors, affected)
}

/// What users of a definition rely on: its signature, less layout and a variable's value.
fn interface(definition: &Definition) -> String {
    let Definition { kind, signature, .. } = definition;
    let holds_value = !kind.is_callable() && !kind.is_type();
    signature
        .chars()
        .take_while(|&c| !(holds_value && c == '='))
        .filter(|c| !c.is_whitespace())
        .collect()
}

/// The new number of each old line that the change leaves as it is.
fn kept_lines(revision: &Revision) -> HashMap<u32, u32> {
    let diff =
        TextDiff::configure().timeout(DIFF_TIME).diff_lines(&revision.before, &revision.after);
    let kept = diff.ops().iter().filter_map(|operation| match *operation {
        DiffOp::Equal { old_index, new_index, len } => {
            Some((old_index..old_index + len).zip(new_index..))
        }
        _ => None,
    });
    kept.flatten().map(|(old, new)| (old as u32, new as u32)).collect()
}

fn left_behind(
    indexed: &mut Indexed,
    revisions: &[Revision],
    affected: &[Affected],
) -> Vec<String> {
    let kept: HashMap<&Path, _> =
        revisions.iter().map(|one| (&*one.path, kept_lines(one))).collect();
    // A use on a line that the change rewrites has been seen to.
    let untouched = |mut location: Location| {
        if let Some(kept) = kept.get(&*location.path) {
            location.range.start.line = *kept.get(&location.range.start.line)?;
        }
        Some(location)
    };
    revisions.iter().for_each(|revision| indexed.overlay(&revision.path, &revision.before));
    let fates: HashMap<_, _> = affected.iter().map(|one| (&one.location, one.fate)).collect();
    let definitions = revisions.iter().flat_map(|one| indexed.graph.definitions(&one.path));
    let mut all: Vec<_> = definitions
        .filter_map(|one| Some(uses(&indexed.graph, *fates.get(&one.location)?, one)))
        .collect();
    revisions.iter().for_each(|revision| indexed.overlay(&revision.path, &revision.after));

    for uses in &mut all {
        // A definition that has only moved, or that an inherited one replaces, is still found.
        let is_stranded = |location: &Location| {
            let start = location.range.start;
            let found = indexed.graph.definitions_at(&location.path, start.line, start.column);
            uses.fate == Fate::Altered || found.iter().all(|found| found.kind == Kind::Import)
        };
        for list in [&mut uses.resolved, &mut uses.possible, &mut uses.overrides] {
            *list = list.drain(..).filter_map(untouched).filter(is_stranded).collect();
        }
    }
    let report = indexed.report(None);
    let lines: Vec<_> = (all.iter())
        .filter_map(|uses| {
            let lists = [
                ("Not updated", &uses.resolved),
                ("Overrides", &uses.overrides),
                ("Possibly also", &uses.possible),
            ];
            let lists: String = (lists.into_iter().filter(|(_, list)| !list.is_empty()))
                .map(|(title, list)| format!("\n  {title}: {}", report.places(list, MAX_PLACES)))
                .collect();
            let what = if uses.fate == Fate::Altered {
                "has a new signature"
            } else {
                "is removed or renamed"
            };
            (!lists.is_empty()).then(|| format!("{} {what}.{lists}", uses.name))
        })
        .collect();
    capped(lines, MAX_DEFINITIONS, |more| {
        format!("[{more} more definitions also leave uses behind.]")
    })
}

fn uses(graph: &Graph, fate: Fate, definition: Definition) -> Uses {
    let mut references = graph.uses(&definition);
    let mut overrides = Vec::new();
    if fate == Fate::Altered && definition.kind == Kind::Method {
        overrides.extend(graph.implementations(definition.id).into_iter().map(|one| one.location));
    }
    // Constructions of a class are still found when its constructor goes.
    let fate = if definition.kind == Kind::Constructor { Fate::Altered } else { fate };
    if fate == Fate::Altered {
        references.resolved.retain(|at| graph.use_at(at) != Use::Import);
    }
    let (resolved, possible) = (references.resolved, references.possible);
    Uses { name: definition.qualified_name, fate, resolved, possible, overrides }
}
