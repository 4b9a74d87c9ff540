//! Turns a stored conversation into one that any provider accepts, whoever wrote its parts.
//!
//! The result for a conversation is a prefix of the result for any continuation of it, because
//! caches and signed reasoning depend on that.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::{Block, Message, Origin, Part, Reply, ToolCall, ToolResult};

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// No turn and no result is empty, and no two user turns are adjacent.
#[derive(Debug, PartialEq)]
pub(crate) enum Turn {
    User(Vec<Part>),
    /// One result for each call, in order. Ids are unique, names legal, arguments a JSON object.
    /// Reasoning and opaque fields are the target's own.
    Assistant {
        blocks: Vec<Block>,
        results: Vec<ToolResult>,
    },
}

pub(crate) fn prepare(messages: &[Message], target: &Origin, sees_images: bool) -> Vec<Turn> {
    let mut turns = Vec::new();
    let mut ids = Ids::default();
    for (position, message) in messages.iter().enumerate() {
        match message {
            Message::User { parts } => match (turns.last_mut(), sendable(parts)) {
                (_, parts) if parts.is_empty() => {}
                (Some(Turn::User(earlier)), parts) => earlier.extend(parts),
                (_, parts) => turns.push(Turn::User(parts)),
            },
            Message::Assistant(reply) if reply.blocks.iter().any(says_something) => {
                let following = &messages[position + 1..];
                let (blocks, results) =
                    exchange(reply, following, reply.origin == *target, &mut ids);
                match turns.last_mut() {
                    Some(Turn::Assistant { blocks: earlier, results: none }) if none.is_empty() => {
                        earlier.extend(blocks);
                        *none = results;
                    }
                    _ => turns.push(Turn::Assistant { blocks, results }),
                }
            }
            // A result goes with its call, or nowhere.
            Message::Assistant(_) | Message::Tool(_) => {}
        }
    }
    if !sees_images {
        turns.iter_mut().for_each(replace_images);
    }
    turns
}

/// The stored conversation keeps them, for the next model that can see.
fn replace_images(turn: &mut Turn) {
    for image in images(turn) {
        *image = Part::text("(An image was left out, because this model cannot see images.)");
    }
}

pub(crate) fn images(turn: &mut Turn) -> impl Iterator<Item = &mut Part> {
    let parts: Vec<&mut Part> = match turn {
        Turn::User(parts) => parts.iter_mut().collect(),
        Turn::Assistant { results, .. } => {
            results.iter_mut().flat_map(|result| &mut result.parts).collect()
        }
    };
    parts.into_iter().filter(|part| matches!(part, Part::Image { .. }))
}

pub(crate) fn says_something(block: &Block) -> bool {
    match block {
        Block::Text { text, .. } => !text.trim().is_empty(),
        Block::Reasoning { .. } => false,
        Block::ToolCall(_) => true,
    }
}

pub(crate) fn arguments_object(arguments: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(arguments).ok()
}

fn exchange(
    reply: &Reply,
    following: &[Message],
    is_own: bool,
    ids: &mut Ids,
) -> (Vec<Block>, Vec<ToolResult>) {
    let mut unclaimed: Vec<&ToolResult> = following
        .iter()
        .take_while(|message| !matches!(message, Message::Assistant(_)))
        .filter_map(|message| match message {
            Message::Tool(result) => Some(result),
            _ => None,
        })
        .collect();
    let own = |opaque: &Option<Value>| opaque.clone().filter(|_| is_own);
    let (mut blocks, mut results) = (Vec::new(), Vec::new());
    for block in &reply.blocks {
        match block {
            Block::Text { text, opaque } if says_something(block) => {
                blocks.push(Block::Text { text: text.clone(), opaque: own(opaque) });
            }
            Block::Reasoning { .. } if is_own => blocks.push(block.clone()),
            Block::Text { .. } | Block::Reasoning { .. } => {}
            Block::ToolCall(call) => {
                let id = ids.assign(&call.id, is_own);
                let stored = unclaimed.iter().position(|result| result.call_id == call.id);
                results.push(result_for(&id, stored.map(|index| unclaimed.remove(index))));
                let is_whole = arguments_object(&call.arguments).is_some();
                blocks.push(Block::ToolCall(ToolCall {
                    id,
                    name: legal_name(&call.name),
                    arguments: if is_whole { call.arguments.clone() } else { "{}".to_owned() },
                    opaque: own(&call.opaque),
                }));
            }
        }
    }
    (blocks, results)
}

fn result_for(id: &str, stored: Option<&ToolResult>) -> ToolResult {
    let mut parts = match stored {
        Some(result) => sendable(&result.parts),
        None => vec![Part::text("The call was interrupted, and its outcome is unknown.")],
    };
    if parts.is_empty() {
        parts.push(Part::text("(no output)"));
    }
    ToolResult {
        call_id: id.to_owned(),
        parts,
        is_error: stored.is_none_or(|result| result.is_error),
    }
}

/// One part that providers refuse would otherwise fail every later request of the session.
fn sendable(parts: &[Part]) -> Vec<Part> {
    let parts = parts.iter().filter_map(|part| match part {
        Part::Text { text } if text.trim().is_empty() => None,
        Part::Image { media_type, base64 }
            if base64.is_empty() || !IMAGE_TYPES.contains(&media_type.as_str()) =>
        {
            Some(Part::text(format!("(An image of type {media_type} could not be shown.)")))
        }
        _ => Some(part.clone()),
    });
    parts.collect()
}

/// Models invent names such as `functions.read`, which providers then refuse in the history.
fn legal_name(name: &str) -> String {
    let legal = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "unnamed".to_owned() } else { name.chars().map(legal).take(64).collect() }
}

/// The call ids used so far in a conversation.
#[derive(Default)]
struct Ids(HashSet<String>);

impl Ids {
    /// A model gets its own ids back, since some read meaning in them. Any other id, and a repeated
    /// one, becomes nine alphanumerics: the one form that every provider accepts.
    fn assign(&mut self, original: &str, is_own: bool) -> String {
        let mut id = if is_own { original.to_owned() } else { String::new() };
        let mut serial = self.0.len();
        while id.is_empty() || self.0.contains(&id) {
            id = format!("c{serial:08}");
            serial += 1;
        }
        self.0.insert(id.clone());
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(model: &str) -> Origin {
        Origin { provider: "p".into(), dialect: "d".into(), model: model.into() }
    }

    fn user(text: &str) -> Message {
        Message::User { parts: vec![Part::text(text)] }
    }

    fn calls(model: &str, ids: &[&str]) -> Message {
        let thought = Block::Reasoning { text: "hm".into(), opaque: None };
        let call = |id: &&str| {
            let (id, name, arguments) = (id.to_string(), "a.b".into(), "{\"cut".into());
            Block::ToolCall(ToolCall { id, name, arguments, opaque: None })
        };
        let blocks = [thought].into_iter().chain(ids.iter().map(call)).collect();
        Message::Assistant(Reply { origin: origin(model), blocks })
    }

    fn result(id: &str, text: &str) -> Message {
        Message::Tool(ToolResult {
            call_id: id.into(),
            parts: vec![Part::text(text)],
            is_error: false,
        })
    }

    fn show(messages: &[Message], model: &str) -> String {
        let text = |parts: &[Part]| -> String {
            let texts = parts.iter().map(|part| match part {
                Part::Text { text } => &text[..text.len().min(8)],
                Part::Image { .. } => "image",
            });
            texts.collect()
        };
        let mut words = Vec::new();
        for turn in prepare(messages, &origin(model), true) {
            match turn {
                Turn::User(parts) => words.push(format!("user({})", text(&parts))),
                Turn::Assistant { blocks, results } => {
                    words.extend(blocks.into_iter().map(|block| match block {
                        Block::ToolCall(call) => {
                            format!("{}:{}{}", call.id, call.name, call.arguments)
                        }
                        Block::Text { text, .. } | Block::Reasoning { text, .. } => text,
                    }));
                    words.extend(
                        results.iter().map(|r| format!("{}={}", r.call_id, text(&r.parts))),
                    );
                }
            }
        }
        words.join(" ")
    }

    #[test]
    fn only_the_origin_gets_its_ids_and_reasoning() {
        let history =
            [calls("kimi", &["f.r:0", "f_r_0"]), result("f.r:0", "1"), result("f_r_0", "2")];
        assert_eq!(show(&history, "kimi"), "hm f.r:0:a_b{} f_r_0:a_b{} f.r:0=1 f_r_0=2");
        assert_eq!(
            show(&history, "claude"),
            "c00000000:a_b{} c00000001:a_b{} c00000000=1 c00000001=2"
        );
    }

    #[test]
    fn repeated_and_missing_ids_never_collide() {
        let id = "c00000001";
        let history =
            [calls("m", &[id, id, ""]), result(id, "1"), result(id, "2"), result("", "3")];
        assert!(show(&history, "m").ends_with("c00000001=1 c00000002=2 c00000003=3"));
    }

    #[test]
    fn every_call_gets_one_result_before_anything_else() {
        let history = [
            user("a"),
            calls("m", &[]),
            user("b"),
            calls("m", &["x", "y"]),
            user("c"),
            result("x", " "),
            result("stray", "1"),
        ];
        assert_eq!(
            show(&history, "m"),
            "user(ab) hm x:a_b{} y:a_b{} x=(no outp y=The call user(c)"
        );
    }
}
