//! `textDocument/codeLens`: counts of references and implementations on each definition's name.

use std::rc::Rc;
use std::sync::Arc;

use cowrite_config::LspSettings;
use cowrite_graph::{self as graph, Kind, References};
use lsp_types::{CodeLensParams, Position, Range, Url};
use serde::Serialize;

use crate::snapshot::Snapshot;

/// VS Code's command, which Zed and LSP4IJ also carry out themselves.
const SHOW_REFERENCES: &str = "editor.action.showReferences";

/// `lsp_types::CodeLens`, with its arguments typed.
#[derive(Serialize)]
struct Lens<'a> {
    range: Range,
    command: Command<'a>,
}

#[derive(Serialize)]
struct Command<'a> {
    title: String,
    command: &'static str,
    arguments: (&'a Url, Position, Vec<Location>),
}

/// `lsp_types::Location`, sharing its URI with the others in its file.
#[derive(Serialize)]
struct Location {
    uri: Rc<Url>,
    range: Range,
}

/// The lenses as JSON text. They can name thousands of places, and a tree of JSON values for those
/// would cost more than finding them.
pub(crate) fn code_lenses(
    snapshot: &Snapshot<'_>,
    (params, features): (CodeLensParams, LspSettings),
) -> String {
    let lenses = lenses(snapshot, &params.text_document.uri, features);
    serde_json::to_string(&lenses).unwrap_or_else(|_| "null".into())
}

fn lenses<'a>(snapshot: &Snapshot<'_>, uri: &'a Url, features: LspSettings) -> Vec<Lens<'a>> {
    let Some(path) = snapshot.path(uri) else { return Vec::new() };
    let mut lenses = Vec::new();
    let definitions = snapshot.graph.definitions(&path).into_iter();
    for definition in definitions.filter(|definition| definition.kind != Kind::Key) {
        let range = snapshot.editor.encoding.range(&definition.location.range);
        let mut add = |title: String, places: &[graph::Location]| {
            let arguments = (uri, range.start, locations(snapshot, places));
            lenses.push(Lens {
                range,
                command: Command { title, command: SHOW_REFERENCES, arguments },
            });
        };
        if features.reference_lenses {
            let found = snapshot.graph.uses(&definition);
            add(reference_count(&found), &found.resolved);
        }
        let can_be_implemented = matches!(
            definition.kind,
            Kind::Class | Kind::Interface | Kind::Method | Kind::Property
        );
        if features.implementation_lenses && can_be_implemented {
            let found = snapshot.graph.implementations(definition.id);
            let places: Vec<_> = found.into_iter().map(|it| it.location).collect();
            if !places.is_empty() {
                add(counted(places.len(), "implementation"), &places);
            }
        }
    }
    lenses
}

fn locations(snapshot: &Snapshot<'_>, places: &[graph::Location]) -> Vec<Location> {
    let mut locations = Vec::with_capacity(places.len());
    for in_file in places.chunk_by(|one, other| Arc::ptr_eq(&one.path, &other.path)) {
        let Some(uri) = snapshot.uri(&in_file[0].path) else { continue };
        let ranges = in_file.iter().map(|place| snapshot.editor.encoding.range(&place.range));
        locations.extend(ranges.map(|range| Location { uri: uri.clone(), range }));
    }
    locations
}

/// Names the possible references too, so that "0 references" is never said for "don't know".
pub(super) fn reference_count(found: &References) -> String {
    let resolved = counted(found.resolved.len(), "reference");
    match found.possible.len() {
        0 => resolved,
        possible => format!("{resolved} (+{possible} possible)"),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
