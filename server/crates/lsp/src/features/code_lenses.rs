//! `textDocument/codeLens`: a count of references on the name of each definition.

use lsp_types::{CodeLens, CodeLensParams, Command};
use serde_json::json;

use crate::snapshot::Snapshot;

/// VS Code's command, which Zed and LSP4IJ also carry out themselves.
const SHOW_REFERENCES: &str = "editor.action.showReferences";

pub(crate) fn code_lenses(snapshot: &Snapshot<'_>, params: CodeLensParams) -> Vec<CodeLens> {
    let uri = params.text_document.uri;
    let Some(path) = snapshot.path(&uri) else { return Vec::new() };
    let definitions = snapshot.graph.definitions(&path);
    let lenses = definitions.iter().map(|definition| {
        let range = snapshot.editor.encoding.range(&definition.location.range);
        let found = snapshot.graph.references(definition.id);
        let locations: Vec<_> =
            found.resolved.iter().filter_map(|it| snapshot.location(it)).collect();
        let command = Command {
            title: title(locations.len(), found.possible.len()),
            command: SHOW_REFERENCES.into(),
            arguments: Some(vec![json!(uri), json!(range.start), json!(locations)]),
        };
        CodeLens { range, command: Some(command), data: None }
    });
    lenses.collect()
}

/// Names the possible references too, so that "0 references" is never said for "don't know".
fn title(resolved: usize, possible: usize) -> String {
    let noun = if resolved == 1 { "reference" } else { "references" };
    match possible {
        0 => format!("{resolved} {noun}"),
        _ => format!("{resolved} {noun} (+{possible} possible)"),
    }
}
