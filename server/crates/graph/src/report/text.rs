//! Pieces of text that stay short however much there is to say.

use crate::Definition;

const MAX_OUTLINE_LINES: usize = 150;
const MAX_ITEMS_IN_LINE: usize = 12;

pub(super) fn outline(definitions: &[Definition]) -> Vec<String> {
    if definitions.is_empty() {
        return vec!["No definitions.".into()];
    }
    let line = |definition: &Definition| {
        let (first, last) = (definition.extent.start.line + 1, definition.extent.end.line + 1);
        let lines = if first == last { first.to_string() } else { format!("{first}-{last}") };
        match definition.qualified_name.rsplit_once('.') {
            // Declared apart from its type, so indentation would not tell whose it is.
            Some((owner, _)) if definition.parent.is_none() => {
                format!("{lines} ({owner}) {}", signature(definition))
            }
            _ => format!(
                "{}{lines} {}",
                "  ".repeat(definition.qualified_name.matches('.').count()),
                signature(definition)
            ),
        }
    };
    bounded(definitions.iter().map(line), MAX_OUTLINE_LINES)
}

pub(super) fn signature(definition: &Definition) -> &str {
    if definition.signature.is_empty() { &definition.name } else { &definition.signature }
}

pub(super) fn is_test(path: &str) -> bool {
    path.split(['/', '\\', '.', '_', '-']).any(|word| matches!(word, "test" | "tests" | "spec"))
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn bounded(lines: impl ExactSizeIterator<Item = String>, limit: usize) -> Vec<String> {
    let rest = lines.len().checked_sub(limit).filter(|&rest| rest > 0);
    lines
        .take(limit)
        .chain(rest.map(|rest| format!("[{rest} more. Narrow the question, or use grep.]")))
        .collect()
}

pub(super) fn in_line(items: impl ExactSizeIterator<Item = String>) -> String {
    let rest = items.len().checked_sub(MAX_ITEMS_IN_LINE).filter(|&rest| rest > 0);
    items
        .take(MAX_ITEMS_IN_LINE)
        .chain(rest.map(|rest| format!("and {rest} more")))
        .collect::<Vec<_>>()
        .join(", ")
}
