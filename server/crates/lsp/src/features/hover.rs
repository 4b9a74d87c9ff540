//! `textDocument/hover`: a definition's signature, whose it is, and how much it is used.

use cowrite_graph::{Definition, Kind};
use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use super::code_lenses::reference_count;
use crate::snapshot::Snapshot;

pub(crate) fn hover(snapshot: &Snapshot<'_>, params: HoverParams) -> Option<Hover> {
    let mut definitions = snapshot.definitions_at(&params.text_document_position_params);
    // An import that leads out of the project has nothing to show.
    definitions.retain(|definition| definition.kind != Kind::Import);
    let sections: Vec<_> =
        definitions.iter().map(|definition| section(snapshot, definition)).collect();
    let value = (!sections.is_empty()).then(|| sections.join("\n\n---\n\n"))?;
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: None })
}

fn section(snapshot: &Snapshot<'_>, definition: &Definition) -> String {
    let Definition { name, qualified_name, kind, signature, location, .. } = definition;
    // Editors take a file's extension as the name of its language. A signature is one line, so it
    // could close the fence only by consisting of backticks.
    let language = location.path.extension().unwrap_or_default().to_string_lossy();
    let signature = if signature.is_empty() { name } else { signature }.trim_start_matches('`');
    let count = reference_count(&snapshot.graph.uses(definition));
    let qualified_name = qualified_name.replace('`', "");
    format!("```{language}\n{signature}\n```\n\n{} `{qualified_name}` · {count}", kind.label())
}
