//! From the name under the cursor to its definition, its implementations or its uses.

use cowrite_graph::Definition;
use lsp_types::{GotoDefinitionParams, Location, ReferenceParams, TextDocumentPositionParams};

use crate::snapshot::Snapshot;

/// The resolved uses, imports included.
pub(crate) fn references(snapshot: &Snapshot<'_>, params: ReferenceParams) -> Vec<Location> {
    places(snapshot, &params.text_document_position, |definition| {
        let mut found = snapshot.graph.uses(&definition).resolved;
        found.extend(params.context.include_declaration.then_some(definition.location));
        found
    })
}

pub(crate) fn definition(snapshot: &Snapshot<'_>, params: GotoDefinitionParams) -> Vec<Location> {
    places(snapshot, &params.text_document_position_params, |definition| vec![definition.location])
}

pub(crate) fn implementation(
    snapshot: &Snapshot<'_>,
    params: GotoDefinitionParams,
) -> Vec<Location> {
    places(snapshot, &params.text_document_position_params, |definition| {
        snapshot.graph.implementations(definition.id).into_iter().map(|it| it.location).collect()
    })
}

fn places(
    snapshot: &Snapshot<'_>,
    cursor: &TextDocumentPositionParams,
    of: impl Fn(Definition) -> Vec<cowrite_graph::Location>,
) -> Vec<Location> {
    let found = snapshot.definitions_at(cursor).into_iter().flat_map(of);
    let mut locations: Vec<_> = found.filter_map(|it| snapshot.location(&it)).collect();
    // A member of a union type has several definitions, which share references.
    locations.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
    locations.dedup();
    locations
}
