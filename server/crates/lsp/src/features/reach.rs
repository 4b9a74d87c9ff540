//! Who uses the name under the cursor, directly or at a distance, and the code actions that ask.

use std::collections::{BTreeMap, HashSet};

use cowrite_graph::{self as graph, Definition, Kind, Use};
use cowrite_protocol::lsp::{self, Place, Places};
use lsp_types::{
    CodeAction, CodeActionOrCommand, CodeActionParams, Command, TextDocumentPositionParams,
};
use serde_json::json;

use crate::snapshot::Snapshot;

/// As far as `graph_query` looks.
const IMPACT_DEPTH: u32 = 3;
const MAX_PLACES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Callers,
    Impact,
}

impl Reach {
    pub(crate) const ALL: [Self; 2] = [Self::Callers, Self::Impact];

    pub(crate) fn command(self) -> &'static str {
        match self {
            Self::Callers => "cowrite.showCallers",
            Self::Impact => "cowrite.showImpact",
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Callers => "callers",
            Self::Impact => "impact",
        }
    }
}

pub(crate) fn code_actions(
    snapshot: &Snapshot<'_>,
    params: CodeActionParams,
) -> Vec<CodeActionOrCommand> {
    let cursor = TextDocumentPositionParams::new(params.text_document, params.range.start);
    let Some(subject) = subjects(snapshot, &cursor).into_iter().next() else { return Vec::new() };
    let action = |reach: Reach| {
        let title = format!("Show {} of {}", reach.noun(), subject.qualified_name);
        let arguments = vec![json!(cursor.text_document.uri), json!(cursor.position)];
        let command = Command::new(title.clone(), reach.command().into(), Some(arguments));
        CodeAction { title, command: Some(command), ..CodeAction::default() }.into()
    };
    Reach::ALL.map(action).into()
}

pub(crate) fn reached(
    snapshot: &Snapshot<'_>,
    (reach, cursor): (Reach, TextDocumentPositionParams),
) -> Places {
    let mut level = subjects(snapshot, &cursor);
    let Some(name) = level.first().map(|subject| subject.qualified_name.clone()) else {
        let title = "The cursor is not on a name that the project defines".into();
        return Places { title, items: Vec::new() };
    };
    let mut seen: HashSet<_> = level.iter().map(|subject| subject.id).collect();
    let mut items = Vec::new();
    for depth in 1..=if reach == Reach::Impact { IMPACT_DEPTH } else { 1 } {
        let mut next = Vec::new();
        for (at, link) in links(snapshot, &level, reach, depth) {
            let user = snapshot.graph.enclosing(&at);
            let is_new = link.is_followed && user.as_ref().is_some_and(|it| seen.insert(it.id));
            // Further out, imports and users that were already named are noise.
            if depth == 1 || is_new {
                let user = user.as_ref().map_or("top level", |it| it.qualified_name.as_str());
                items.extend(place(snapshot, &at, format!("{user} {}", link.phrase), depth));
            }
            next.extend(user.filter(|_| is_new));
        }
        level = next;
    }
    let title = match (reach, items.len()) {
        (_, 0) => format!("No uses of {name} were found in the project"),
        (Reach::Callers, count) => format!("Callers of {name}: {}", amount(count)),
        (Reach::Impact, count) => format!("Impact of {name}: {}", amount(count)),
    };
    items.truncate(MAX_PLACES);
    Places { title, items }
}

/// How a place depends on a definition.
struct Link {
    /// Follows the name of the definition around the place.
    phrase: String,
    /// Whether that definition's own users are affected too.
    is_followed: bool,
}

/// The places that depend on `level`, each by its surest link.
fn links(
    snapshot: &Snapshot<'_>,
    level: &[Definition],
    reach: Reach,
    depth: u32,
) -> BTreeMap<graph::Location, Link> {
    let (graph, mut links) = (snapshot.graph, BTreeMap::new());
    let mut add = |places: Vec<graph::Location>, phrase: String, is_followed: bool| {
        let is_wanted = |at: &_| reach == Reach::Impact || graph.use_at(at) != Use::Import;
        for at in places.into_iter().filter(is_wanted) {
            links.entry(at).or_insert_with(|| Link { phrase: phrase.clone(), is_followed });
        }
    };
    for used in level {
        let (name, uses) = (&used.qualified_name, graph.uses(used));
        add(uses.resolved, format!("uses {name}"), true);
        for (base, places) in graph.dispatched_uses(used.id) {
            add(places, format!("may reach {name} through {}", base.qualified_name), true);
        }
        if depth == 1 {
            add(uses.possible, format!("possibly uses {name}"), false);
        }
        if depth == 1 && reach == Reach::Impact && !used.kind.is_type() {
            let overrides = graph.implementations(used.id).into_iter().map(|it| it.location);
            add(overrides.collect(), format!("overrides {name}"), false);
        }
    }
    links
}

/// An import that leads out of the project has no uses to show.
fn subjects(snapshot: &Snapshot<'_>, cursor: &TextDocumentPositionParams) -> Vec<Definition> {
    let mut definitions = snapshot.definitions_at(cursor);
    definitions.retain(|definition| definition.kind != Kind::Import);
    definitions
}

fn amount(count: usize) -> String {
    match count {
        1 => "1 place".into(),
        ..=MAX_PLACES => format!("{count} places"),
        _ => format!("the first {MAX_PLACES} of {count} places"),
    }
}

fn place(
    snapshot: &Snapshot<'_>,
    at: &graph::Location,
    label: String,
    depth: u32,
) -> Option<Place> {
    let lsp_types::Location { uri, range } = snapshot.location(at)?;
    let [start, end] = [range.start, range.end]
        .map(|lsp_types::Position { line, character }| lsp::Position { line, character });
    let location = lsp::Location { uri: uri.into(), range: lsp::Range { start, end } };
    Some(Place { location, label, depth })
}
