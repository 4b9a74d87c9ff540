//! What providers demand in every dialect. Each dialect's module adds its own demands.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::{Dialect, Request, Turn};

/// `Err` is the reason for a refusal.
pub(super) type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($reason)+));
        }
    };
}
pub(super) use require;

/// The ids and reasoning that each model has produced. A model takes its own back, and no other's.
#[derive(Default)]
pub(super) struct Issued {
    items: HashSet<(Dialect, String, String)>,
    calls: usize,
}

impl Issued {
    pub(super) fn record(&mut self, request: &Request, item: &str) {
        self.items.insert((request.dialect, request.model.clone(), item.to_owned()));
    }

    pub(super) fn holds(&self, request: &Request, item: &str) -> bool {
        self.items.contains(&(request.dialect, request.model.clone(), item.to_owned()))
    }

    pub(super) fn call_id(
        &mut self,
        request: &Request,
        chosen: Option<&str>,
        stem: &str,
    ) -> String {
        self.calls += 1;
        let id = chosen.map_or_else(|| format!("{stem}_{}", self.calls), str::to_owned);
        self.record(request, &id);
        id
    }
}

pub(super) fn check(request: &Request, issued: &Issued) -> Checked {
    require!(!request.model.is_empty(), "`model` is required");
    let streams = !request.dialect.wire().has_stream_field || request.body["stream"] == true;
    require!(streams, "this server only streams");
    check_tools(&request.tools)?;
    require!(
        matches!(request.turns.first(), Some(Turn::User { .. })),
        "the conversation must start with the user"
    );
    require!(
        !matches!(request.turns.last(), Some(Turn::Assistant { .. })),
        "the conversation must not end with the assistant"
    );
    check_calls(request, issued)
}

fn check_tools(tools: &[(String, Value)]) -> Checked {
    let mut names = HashSet::new();
    for (name, schema) in tools {
        require!(is_identifier(name, 64), "illegal tool name {name:?}");
        require!(names.insert(name), "two tools are named {name}");
        require!(schema["type"] == "object", "the schema of {name} must have type object");
        for combinator in ["anyOf", "oneOf", "allOf"] {
            require!(
                schema.get(combinator).is_none(),
                "the schema of {name} has a root {combinator}"
            );
        }
        check_schema(schema)
            .map_err(|error| format!("the schema of {name} is invalid: {error}"))?;
    }
    Ok(())
}

/// Every request repeats the same few schemas, and compiling one is slow.
fn check_schema(schema: &Value) -> Checked {
    static VALID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let (text, valid) =
        (schema.to_string(), || VALID.lock().unwrap_or_else(PoisonError::into_inner));
    if !valid().contains(&text) {
        jsonschema::validator_for(schema).map_err(|error| error.to_string())?;
        valid().insert(text);
    }
    Ok(())
}

fn check_calls(request: &Request, issued: &Issued) -> Checked {
    let mut seen = HashSet::new();
    let mut unanswered: Vec<&str> = Vec::new();
    for turn in &request.turns {
        if let Turn::Tool { id, .. } = turn {
            require!(unanswered.contains(&id.as_str()), "the result {id:?} answers no open call");
            unanswered.retain(|open| open != id);
            continue;
        }
        require!(unanswered.is_empty(), "no result directly follows the calls {unanswered:?}");
        let Turn::Assistant { calls, .. } = turn else { continue };
        for call in calls {
            let id = call.id.as_str();
            let is_own = !id.is_empty() && issued.holds(request, id);
            require!(is_own || (request.dialect.wire().is_legal_id)(id), "illegal call id {id:?}");
            require!(seen.insert(id), "duplicate call id {id:?}");
            require!(is_identifier(&call.name, 64), "illegal tool name {:?} in a call", call.name);
            require!(call.arguments.is_object(), "the arguments of {id} are not a JSON object");
            unanswered.push(id);
        }
    }
    require!(unanswered.is_empty(), "no result directly follows the calls {unanswered:?}");
    Ok(())
}

pub(super) fn is_identifier(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub(super) fn check_image(media_type: &str, data: &str) -> Checked {
    let known = ["image/png", "image/jpeg", "image/gif", "image/webp"];
    require!(known.contains(&media_type), "unsupported image type {media_type:?}");
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    require!(!data.is_empty() && data.bytes().all(is_base64), "the image is not base64");
    Ok(())
}

pub(super) fn check_fields(object: &Value, known: &str) -> Checked {
    let fields = object.as_object().ok_or_else(|| format!("expected an object, got {object}"))?;
    match fields.keys().find(|field| !known.split_whitespace().any(|name| name == *field)) {
        Some(field) => Err(format!("unknown field `{field}`")),
        None => Ok(()),
    }
}

pub(super) fn string<'a>(object: &'a Value, field: &str) -> Checked<&'a str> {
    object[field].as_str().ok_or_else(|| format!("`{field}` must be a string in {object}"))
}

/// A list that may be absent, but not empty.
pub(super) fn list<'a>(object: &'a Value, field: &str) -> Checked<&'a [Value]> {
    match object.get(field) {
        None => Ok(&[]),
        Some(Value::Array(items)) if !items.is_empty() => Ok(items),
        Some(_) => Err(format!("`{field}` must be a list that is not empty")),
    }
}
