//! The call and type hierarchies. An item is found again by the place of its name, so the server
//! keeps nothing between requests.

use std::collections::{BTreeMap, HashSet};

use cowrite_graph::{Definition, Use};
use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyIncomingCallsParams, CallHierarchyItem,
    CallHierarchyOutgoingCall, CallHierarchyOutgoingCallsParams, CallHierarchyPrepareParams, Range,
    SymbolKind, TextDocumentIdentifier, TextDocumentPositionParams, TypeHierarchyItem,
    TypeHierarchyPrepareParams, TypeHierarchySubtypesParams, TypeHierarchySupertypesParams, Url,
};

use super::symbols::symbol_kind;
use crate::snapshot::Snapshot;

pub(crate) fn prepare_calls(
    snapshot: &Snapshot<'_>,
    params: CallHierarchyPrepareParams,
) -> Vec<CallHierarchyItem> {
    let definitions = snapshot.definitions_at(&params.text_document_position_params);
    let callable = definitions.iter().filter(|it| it.kind.is_callable() || it.kind.is_type());
    callable.filter_map(|it| call_item(snapshot, it)).collect()
}

/// A function that is passed as a value counts as called there.
pub(crate) fn incoming_calls(
    snapshot: &Snapshot<'_>,
    CallHierarchyIncomingCallsParams { item, .. }: CallHierarchyIncomingCallsParams,
) -> Vec<CallHierarchyIncomingCall> {
    let mut calls = BTreeMap::new();
    for called in find(snapshot, item.uri, item.selection_range) {
        let uses = snapshot.graph.uses(&called).resolved;
        for at in uses.iter().filter(|at| is_call(snapshot, &called, at)) {
            let Some(place) = snapshot.location(at) else { continue };
            let caller = snapshot.graph.enclosing(at).and_then(|it| call_item(snapshot, &it));
            let from = caller.unwrap_or_else(|| file_item(place.uri));
            let key = (from.uri.clone(), from.selection_range.start);
            let call = calls
                .entry(key)
                .or_insert(CallHierarchyIncomingCall { from, from_ranges: Vec::new() });
            call.from_ranges.push(place.range);
        }
    }
    calls.into_values().collect()
}

pub(crate) fn outgoing_calls(
    snapshot: &Snapshot<'_>,
    CallHierarchyOutgoingCallsParams { item, .. }: CallHierarchyOutgoingCallsParams,
) -> Vec<CallHierarchyOutgoingCall> {
    let callers = find(snapshot, item.uri, item.selection_range);
    let used = callers.iter().flat_map(|caller| snapshot.graph.dependencies(caller.id).resolved);
    let call = |(called, uses): (Definition, Vec<_>)| {
        let calls = uses.iter().filter(|at| is_call(snapshot, &called, at));
        let from_ranges: Vec<_> =
            calls.map(|at| snapshot.editor.encoding.range(&at.range)).collect();
        let to = call_item(snapshot, &called).filter(|_| !from_ranges.is_empty())?;
        Some(CallHierarchyOutgoingCall { to, from_ranges })
    };
    used.filter_map(call).collect()
}

fn is_call(snapshot: &Snapshot<'_>, called: &Definition, at: &cowrite_graph::Location) -> bool {
    match snapshot.graph.use_at(at) {
        Use::Call => true,
        Use::Import => false,
        Use::Other => called.kind.is_callable(),
    }
}

pub(crate) fn prepare_types(
    snapshot: &Snapshot<'_>,
    params: TypeHierarchyPrepareParams,
) -> Vec<TypeHierarchyItem> {
    let definitions = snapshot.definitions_at(&params.text_document_position_params);
    definitions
        .iter()
        .filter(|it| it.kind.is_type())
        .filter_map(|it| type_item(snapshot, it))
        .collect()
}

/// One level, as with subtypes: the editor asks for the next when the user unfolds it.
pub(crate) fn supertypes(
    snapshot: &Snapshot<'_>,
    params: TypeHierarchySupertypesParams,
) -> Vec<TypeHierarchyItem> {
    let above = |definition: &Definition| snapshot.graph.overridden(definition.id);
    let all: Vec<_> = find(snapshot, params.item.uri, params.item.selection_range)
        .iter()
        .flat_map(above)
        .collect();
    let further: HashSet<_> = all.iter().flat_map(above).map(|it| it.id).collect();
    all.iter()
        .filter(|it| !further.contains(&it.id))
        .filter_map(|it| type_item(snapshot, it))
        .collect()
}

pub(crate) fn subtypes(
    snapshot: &Snapshot<'_>,
    params: TypeHierarchySubtypesParams,
) -> Vec<TypeHierarchyItem> {
    let Some(base) = find(snapshot, params.item.uri, params.item.selection_range).pop() else {
        return Vec::new();
    };
    let all = snapshot.graph.implementations(base.id);
    let ids: HashSet<_> = all.iter().map(|it| it.id).collect();
    let is_direct = |it: &&Definition| {
        !snapshot.graph.overridden(it.id).iter().any(|above| ids.contains(&above.id))
    };
    all.iter().filter(is_direct).filter_map(|it| type_item(snapshot, it)).collect()
}

fn find(snapshot: &Snapshot<'_>, uri: Url, name: Range) -> Vec<Definition> {
    if name.start == name.end {
        return Vec::new();
    }
    snapshot.definitions_at(&TextDocumentPositionParams::new(
        TextDocumentIdentifier { uri },
        name.start,
    ))
}

fn call_item(snapshot: &Snapshot<'_>, definition: &Definition) -> Option<CallHierarchyItem> {
    let (range, selection_range) = snapshot.ranges(definition);
    Some(CallHierarchyItem {
        name: definition.qualified_name.clone(),
        kind: symbol_kind(definition.kind),
        tags: None,
        detail: Some(definition.signature.clone()),
        uri: snapshot.location(&definition.location)?.uri,
        range,
        selection_range,
        data: None,
    })
}

/// Stands for code at the top level of a file. It has no name to be found by.
fn file_item(uri: Url) -> CallHierarchyItem {
    let name =
        uri.path_segments().and_then(|mut parts| parts.next_back()).unwrap_or_default().into();
    let (range, selection_range) = Default::default();
    CallHierarchyItem {
        name,
        kind: SymbolKind::FILE,
        tags: None,
        detail: None,
        uri,
        range,
        selection_range,
        data: None,
    }
}

fn type_item(snapshot: &Snapshot<'_>, definition: &Definition) -> Option<TypeHierarchyItem> {
    let CallHierarchyItem { name, kind, detail, uri, range, selection_range, .. } =
        call_item(snapshot, definition)?;
    Some(TypeHierarchyItem {
        name,
        kind,
        tags: None,
        detail,
        uri,
        range,
        selection_range,
        data: None,
    })
}
