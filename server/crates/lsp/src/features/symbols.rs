//! The outline of a file, and the search for symbols in the whole project.

use std::collections::HashMap;

use cowrite_graph::{Definition, Kind, SymbolId};
use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, SymbolInformation, SymbolKind, WorkspaceSymbolParams,
};

use crate::snapshot::Snapshot;

/// Editors ask again with each keystroke, so the best few are enough.
const MAX_MATCHES: usize = 200;

pub(crate) fn document_symbols(
    snapshot: &Snapshot<'_>,
    params: DocumentSymbolParams,
) -> Vec<DocumentSymbol> {
    let mut children = HashMap::<Option<SymbolId>, Vec<DocumentSymbol>>::new();
    let definitions = outline(snapshot, &params);
    let extents: HashMap<_, _> = definitions.iter().map(|it| (it.id, it.extent)).collect();
    // From the end, so that each definition's members are complete when it is reached.
    for definition in definitions.into_iter().rev() {
        let Definition { id, extent, .. } = definition;
        let encloses = |parent: &SymbolId| {
            extents
                .get(parent)
                .is_some_and(|outer| outer.start <= extent.start && extent.end <= outer.end)
        };
        let parent = definition.parent.filter(encloses);
        let (range, selection_range) = snapshot.ranges(&definition);
        #[allow(deprecated, reason = "the struct cannot be built without that field")]
        let symbol = DocumentSymbol {
            name: if parent.is_some() { definition.name } else { definition.qualified_name },
            detail: Some(definition.signature).filter(|signature| !signature.is_empty()),
            kind: symbol_kind(definition.kind),
            tags: None,
            deprecated: None,
            range,
            selection_range,
            children: children.remove(&Some(id)).map(|members| members.into_iter().rev().collect()),
        };
        children.entry(parent).or_default().push(symbol);
    }
    let mut top: Vec<_> = children.into_values().flatten().collect();
    top.sort_by_key(|symbol| symbol.selection_range.start);
    top
}

/// For a client that cannot draw a tree.
pub(crate) fn flat_document_symbols(
    snapshot: &Snapshot<'_>,
    params: DocumentSymbolParams,
) -> Vec<SymbolInformation> {
    outline(snapshot, &params).into_iter().filter_map(|it| information(snapshot, it)).collect()
}

fn outline(snapshot: &Snapshot<'_>, params: &DocumentSymbolParams) -> Vec<Definition> {
    let path = snapshot.path(&params.text_document.uri);
    path.map(|path| snapshot.graph.definitions(&path)).unwrap_or_default()
}

/// Exact names first, then those that start with the query, contain it, or contain its letters in
/// order. `Type.name` narrows by owner.
pub(crate) fn workspace_symbols(
    snapshot: &Snapshot<'_>,
    params: WorkspaceSymbolParams,
) -> Vec<SymbolInformation> {
    let query = params.query.trim().to_lowercase().replace("::", ".");
    let (owner, wanted) = query.rsplit_once('.').unwrap_or(("", &query));
    let mut found = snapshot.graph.search(|name| closeness(name, wanted).is_some());
    found.retain(|it| owner.is_empty() || it.qualified_name.to_lowercase().contains(owner));
    found.sort_by_cached_key(|it| {
        (
            it.kind == Kind::Key,
            closeness(&it.name, wanted),
            !it.kind.is_type() && !it.kind.is_callable(),
            it.name.len(),
        )
    });
    found.into_iter().filter_map(|it| information(snapshot, it)).take(MAX_MATCHES).collect()
}

/// Lower is closer. `wanted` is in lower case.
fn closeness(name: &str, wanted: &str) -> Option<u8> {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    wanted.chars().all(|letter| letters.any(|other| other == letter)).then(|| {
        match name.to_lowercase().find(wanted) {
            Some(0) if name.len() == wanted.len() => 0,
            Some(0) => 1,
            Some(_) => 2,
            None => 3,
        }
    })
}

fn information(snapshot: &Snapshot<'_>, definition: Definition) -> Option<SymbolInformation> {
    let owner = definition
        .qualified_name
        .strip_suffix(&definition.name)
        .and_then(|it| it.strip_suffix('.'));
    #[allow(deprecated, reason = "the struct cannot be built without that field")]
    Some(SymbolInformation {
        kind: symbol_kind(definition.kind),
        tags: None,
        deprecated: None,
        location: snapshot.location(&definition.location)?,
        container_name: owner.map(String::from),
        name: definition.name,
    })
}

pub(super) fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Module => SymbolKind::MODULE,
        Kind::Class | Kind::Alias => SymbolKind::CLASS,
        Kind::Interface => SymbolKind::INTERFACE,
        Kind::Enum => SymbolKind::ENUM,
        Kind::Variant => SymbolKind::ENUM_MEMBER,
        Kind::Function | Kind::Macro => SymbolKind::FUNCTION,
        Kind::Method => SymbolKind::METHOD,
        Kind::Constructor => SymbolKind::CONSTRUCTOR,
        Kind::Property => SymbolKind::PROPERTY,
        Kind::Field => SymbolKind::FIELD,
        Kind::Key => SymbolKind::KEY,
        _ => SymbolKind::VARIABLE,
    }
}
