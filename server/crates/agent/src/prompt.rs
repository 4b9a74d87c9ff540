//! What the user sends. It is stored as they sent it, so this is part of the log's format.

use serde::{Deserialize, Serialize};

const TITLE_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PromptBlock {
    Text(String),
    Image {
        media_type: String,
        base64: String,
    },
    /// A file, a selection or the like, whose text came with the prompt.
    Attachment {
        uri: String,
        text: String,
    },
    /// A mention whose text has to be looked up.
    Link {
        uri: String,
        name: String,
    },
}

impl PromptBlock {
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text().is_some_and(|text| text.trim().is_empty())
    }
}

/// A prompt as the user typed it, with each mention in its place but without what that holds.
pub(crate) fn words(blocks: &[PromptBlock]) -> String {
    let words = blocks.iter().map(|block| match block {
        PromptBlock::Text(text) => text.clone(),
        PromptBlock::Image { .. } => "[image]".into(),
        PromptBlock::Attachment { uri, .. } | PromptBlock::Link { uri, .. } => format!("[{uri}]"),
    });
    words.collect()
}

/// The first line of a prompt, cut at a word. It costs no model request.
pub(crate) fn title(blocks: &[PromptBlock]) -> String {
    let pieces: Vec<_> = blocks
        .iter()
        .map(|block| match block {
            PromptBlock::Text(text) => text.clone(),
            PromptBlock::Image { .. } => String::new(),
            PromptBlock::Attachment { uri, .. } | PromptBlock::Link { uri, .. } => {
                crate::mention::short_name(uri)
            }
        })
        .collect();
    let text = pieces.join(" ");
    let line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or("Image");
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(TITLE_CHARS) {
        None => line,
        Some((end, _)) => {
            let cut = line[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end);
            format!("{}…", &line[..cut])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> PromptBlock {
        PromptBlock::Text(text.into())
    }

    #[test]
    fn a_title_is_the_first_line_with_mentions_by_name() {
        let link =
            PromptBlock::Link { uri: "file:///p/my%20cart.py#L3:4".into(), name: "x".into() };
        assert_eq!(title(&[text("\n Fix "), link, text(" now\nthen rest")]), "Fix my cart.py now");
    }

    #[test]
    fn a_long_title_is_cut_at_a_word_or_else_at_a_character() {
        assert_eq!(title(&[text(&"word ".repeat(20))]), format!("{}word…", "word ".repeat(11)));
        assert_eq!(title(&[text(&"語".repeat(80))]), format!("{}…", "語".repeat(60)));
    }
}
