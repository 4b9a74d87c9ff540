//! `textDocument/references`: the resolved uses of the name under the cursor, imports included.

use lsp_types::{Location, ReferenceParams};

use crate::snapshot::Snapshot;

pub(crate) fn references(snapshot: &Snapshot<'_>, params: ReferenceParams) -> Vec<Location> {
    let mut found = Vec::new();
    for definition in snapshot.definitions_at(&params.text_document_position) {
        found.extend(snapshot.graph.references(definition.id).resolved);
        if params.context.include_declaration {
            found.push(definition.location);
        }
    }
    let mut locations: Vec<_> = found.iter().filter_map(|it| snapshot.location(it)).collect();
    // A member of a union type has several definitions, which share references.
    locations.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
    locations.dedup();
    locations
}
