//! An accepted request, with views that read the same in every dialect.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Dialect;

#[derive(Clone, Debug)]
pub struct Request {
    pub dialect: Dialect,
    pub model: String,
    /// As sent, without the query.
    pub path: String,
    pub query: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub system: String,
    /// Each tool's name and schema.
    pub tools: Vec<(String, Value)>,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Turn {
    User { text: String, images: usize },
    Assistant { text: String, thinking: String, calls: Vec<Call> },
    Tool { id: String, text: String, images: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl Request {
    pub fn tool_names(&self) -> Vec<String> {
        self.tools.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The text of every tool result, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        self.texts(|turn| match turn {
            Turn::Tool { text, .. } => Some(text),
            _ => None,
        })
    }

    #[track_caller]
    pub fn last_tool_result(&self) -> String {
        self.tool_results().pop().expect("the request holds no tool result")
    }

    /// Everything that the user said, joined by line ends.
    pub fn user_text(&self) -> String {
        self.user_texts().join("\n")
    }

    pub fn last_user_text(&self) -> String {
        self.user_texts().pop().unwrap_or_default()
    }

    /// Everything that the model said, without its reasoning, joined by line ends.
    pub fn assistant_text(&self) -> String {
        let texts = self.texts(|turn| match turn {
            Turn::Assistant { text, .. } if !text.is_empty() => Some(text),
            _ => None,
        });
        texts.join("\n")
    }

    /// The reasoning that was replayed, oldest first.
    pub fn thinking(&self) -> Vec<String> {
        self.texts(|turn| match turn {
            Turn::Assistant { thinking, .. } if !thinking.is_empty() => Some(thinking),
            _ => None,
        })
    }

    pub fn calls(&self) -> Vec<&Call> {
        let calls = self.turns.iter().flat_map(|turn| match turn {
            Turn::Assistant { calls, .. } => calls.as_slice(),
            _ => &[],
        });
        calls.collect()
    }

    pub fn image_count(&self) -> usize {
        let counts = self.turns.iter().map(|turn| match turn {
            Turn::User { images, .. } | Turn::Tool { images, .. } => *images,
            Turn::Assistant { .. } => 0,
        });
        counts.sum()
    }

    fn user_texts(&self) -> Vec<String> {
        self.texts(|turn| match turn {
            Turn::User { text, .. } => Some(text),
            _ => None,
        })
    }

    fn texts(&self, pick: impl Fn(&Turn) -> Option<&String>) -> Vec<String> {
        self.turns.iter().filter_map(pick).cloned().collect()
    }
}
