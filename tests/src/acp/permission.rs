//! A permission request or a form on the user's screen, and the ways to answer it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::Connection;
use super::{Profile, RpcError};

/// Dropping it leaves the request unanswered for good.
pub struct Permission {
    /// The request's `toolCall` and `options`.
    pub params: Value,
    id: Value,
    connection: Arc<Connection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    pub path: PathBuf,
    /// `None` for a new file.
    pub old: Option<String>,
    pub new: String,
}

impl Permission {
    pub(super) fn new(connection: Arc<Connection>, mut request: Value) -> Permission {
        Permission { params: request["params"].take(), id: request["id"].take(), connection }
    }

    pub fn title(&self) -> &str {
        self.params["toolCall"]["title"].as_str().unwrap_or_default()
    }

    /// The diff that is the first content item, the only place where every editor draws one.
    #[track_caller]
    pub fn diff(&self) -> Diff {
        let first = &self.params["toolCall"]["content"][0];
        assert_eq!(first["type"], "diff", "the request's first content item is {first}");
        let text = |key: &str| first[key].as_str().map(str::to_owned);
        let (path, new) = text("path").zip(text("newText")).expect("the schema requires both");
        Diff { path: path.into(), old: text("oldText"), new }
    }

    /// The kinds of the options, such as `allow_once`.
    pub fn kinds(&self) -> Vec<&str> {
        options(&self.params).filter_map(|option| option["kind"].as_str()).collect()
    }

    #[track_caller]
    pub fn allow(self) {
        self.choose("allow_once");
    }

    #[track_caller]
    pub fn allow_always(self) {
        self.choose("allow_always");
    }

    #[track_caller]
    pub fn reject(self) {
        match self.connection.profile {
            Profile::CodeCompanion => self.dismiss(),
            _ => self.choose("reject_once"),
        }
    }

    /// Answers `cancelled`, as an editor does after Stop.
    pub fn dismiss(self) {
        self.answer(Ok(json!({"outcome": {"outcome": "cancelled"}})));
    }

    #[track_caller]
    pub fn choose(self, kind: &str) {
        let selection = selection(&self.params, kind).expect("the option is offered");
        self.answer(Ok(selection));
    }

    /// Submits an `elicitation/create` form.
    pub fn fill_in(self, fields: Value) {
        self.answer(Ok(json!({"action": "accept", "content": fields})));
    }

    /// Answers with anything at all.
    pub fn answer(self, outcome: Result<Value, RpcError>) {
        self.connection.reply(&self.id, outcome);
    }
}

/// The result that picks the first option of `kind`.
pub(super) fn selection(params: &Value, kind: &str) -> Result<Value, RpcError> {
    let option = options(params).find(|option| option["kind"] == kind);
    let option = option.ok_or_else(|| RpcError::new(-32602, format!("no {kind} option")))?;
    Ok(json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}))
}

fn options(params: &Value) -> impl Iterator<Item = &Value> {
    params["options"].as_array().into_iter().flatten()
}
