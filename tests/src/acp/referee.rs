//! The rules that every line from the agent must keep: its shape, and its place in the exchange.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

use super::schema;

#[derive(Default)]
pub(super) struct Referee {
    capabilities: Value,
    /// The editor's requests that have no reply yet, oldest first.
    unanswered: Vec<Request>,
    /// The sessions that the editor knows of.
    sessions: HashMap<String, Calls>,
}

struct Request {
    id: Value,
    method: String,
    session: String,
}

#[derive(Default)]
struct Calls {
    announced: HashSet<String>,
    open: BTreeSet<String>,
}

impl Request {
    /// Whether tool calls of `session` may be drawn while this request waits.
    fn draws(&self, session: &str) -> bool {
        self.session == session && matches!(&*self.method, "session/prompt" | "session/load")
    }
}

impl Referee {
    pub(super) fn editor_sent(&mut self, message: &Value) {
        let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else {
            return;
        };
        let session = text(&message["params"]["sessionId"]).to_owned();
        match method {
            "initialize" => self.capabilities = message["params"]["clientCapabilities"].clone(),
            "session/load" => drop(self.sessions.insert(session.clone(), Calls::default())),
            "session/resume" => drop(self.sessions.entry(session.clone()).or_default()),
            _ => {}
        }
        self.unanswered.push(Request { id: id.clone(), method: method.to_owned(), session });
    }

    /// The method of the request that `reply` answers.
    pub(super) fn method_answered_by(&self, reply: &Value) -> Option<&str> {
        let request = self.unanswered.iter().find(|request| request.id == reply["id"])?;
        reply.get("method").is_none().then_some(&request.method)
    }

    pub(super) fn agent_sent(&mut self, message: &Value) -> Result<(), String> {
        ensure(message["jsonrpc"] == "2.0", "stdout carries something other than JSON-RPC")?;
        match message["method"].as_str() {
            Some(method) => {
                schema::check_call(method, message.get("id").is_some(), &message["params"])?;
                self.check_call(method, &message["params"])
            }
            None => self.check_reply(message),
        }
    }

    fn check_reply(&mut self, reply: &Value) -> Result<(), String> {
        let id = reply.get("id").ok_or("a reply has no id")?;
        let (result, error) = (reply.get("result"), reply.get("error"));
        ensure(result.is_some() != error.is_some(), "a reply needs either a result or an error")?;
        if let Some(error) = error {
            schema::check_error(error)?;
            if id.is_null() {
                return Ok(());
            }
        }

        let position = self.unanswered.iter().position(|request| request.id == *id);
        let position = position.ok_or("a reply to a request that is not waiting for one")?;
        let request = self.unanswered.remove(position);
        if let Some(result) = result {
            schema::check_result(&request.method, result)?;
            if let Some(session) = result["sessionId"].as_str() {
                self.sessions.entry(session.to_owned()).or_default();
            }
        }

        // Refusing a second prompt does not end the turn of the first.
        let session = &request.session;
        let ends_turn = request.draws(session)
            && !self.unanswered[..position].iter().any(|earlier| earlier.draws(session));
        match self.sessions.get(session).and_then(|calls| calls.open.first()) {
            Some(call) if ends_turn => Err(format!("tool call {call} is open at the reply")),
            _ => Ok(()),
        }
    }

    fn check_call(&mut self, method: &str, params: &Value) -> Result<(), String> {
        let Some(session) = params["sessionId"].as_str() else { return Ok(()) };
        let in_turn = self.unanswered.iter().any(|request| request.draws(session));
        let calls =
            self.sessions.get_mut(session).ok_or("a frame came before the session/new reply")?;
        let file_method = |capability: &str| {
            let is_offered = self.capabilities["fs"][capability] == true;
            ensure(is_offered, "the editor did not offer this method")?;
            ensure(Path::new(text(&params["path"])).is_absolute(), "the path is not absolute")
        };
        match method {
            "fs/read_text_file" => file_method("readTextFile"),
            "fs/write_text_file" => file_method("writeTextFile"),
            "elicitation/create" => ensure(
                self.capabilities["elicitation"][text(&params["mode"])].is_object(),
                "the editor did not offer this mode of elicitation",
            ),
            "session/request_permission" => ensure(
                calls.open.contains(text(&params["toolCall"]["toolCallId"])),
                "a permission request names no open tool call",
            ),
            "session/update" if params["update"].get("toolCallId").is_some() => {
                ensure(in_turn, "a tool call changed outside a turn")?;
                calls.update(&params["update"])
            }
            _ => Ok(()),
        }
    }
}

impl Calls {
    fn update(&mut self, update: &Value) -> Result<(), String> {
        let id = text(&update["toolCallId"]);
        if update["sessionUpdate"] == "tool_call" {
            ensure(self.announced.insert(id.to_owned()), "a tool call's id was used before")?;
            self.open.insert(id.to_owned());
        }
        ensure(self.open.contains(id), "an update names no open tool call")?;
        if matches!(text(&update["status"]), "completed" | "failed") {
            self.open.remove(id);
        }
        Ok(())
    }
}

fn ensure(holds: bool, breach: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(breach.to_owned()) }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The first breach in `frames`, sent while prompt 2 of session `s` and `session/new` 3 wait.
    fn breach(frames: &[Value]) -> Option<String> {
        let mut referee = Referee::default();
        referee.editor_sent(&json!({"id": 1, "method": "session/new"}));
        referee.agent_sent(&reply(1, json!({"sessionId": "s"}))).unwrap();
        let params = json!({"sessionId": "s"});
        referee.editor_sent(&json!({"id": 2, "method": "session/prompt", "params": params}));
        referee.editor_sent(&json!({"id": 3, "method": "session/new"}));
        frames.iter().find_map(|frame| referee.agent_sent(frame).err())
    }

    #[track_caller]
    fn check(frames: &[Value], expected: &str) {
        let breach = breach(frames).expect("the frames break a rule");
        assert!(breach.starts_with(expected), "{breach}");
    }

    fn reply(id: u64, result: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": id, "result": result})
    }

    fn request(method: &str, params: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})
    }

    fn update(session: &str, update: Value) -> Value {
        let params = json!({"sessionId": session, "update": update});
        json!({"jsonrpc": "2.0", "method": "session/update", "params": params})
    }

    fn chunk(session: &str, content: Value) -> Value {
        update(session, json!({"sessionUpdate": "agent_message_chunk", "content": content}))
    }

    fn announce(kind: &str) -> Value {
        let call =
            json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "t", "kind": kind});
        update("s", call)
    }

    fn ask() -> Value {
        let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "c"}, "options": []});
        request("session/request_permission", params)
    }

    fn complete() -> Value {
        let status = "completed";
        update(
            "s",
            json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": status}),
        )
    }

    fn end_turn() -> Value {
        reply(2, json!({"stopReason": "end_turn"}))
    }

    #[test]
    fn a_proper_turn_passes() {
        let hello = chunk("s", json!({"type": "text", "text": "hello"}));
        assert_eq!(breach(&[hello, announce("edit"), ask(), complete(), end_turn()]), None);
    }

    #[test]
    fn each_frame_is_held_to_its_methods_definition() {
        check(&[reply(2, json!({"stopReason": "error"}))], "not a valid PromptResponse");
        check(&[reply(2, json!({"sessionId": "t"}))], "not a valid PromptResponse");
        check(&[chunk("s", json!("hello"))], "not a valid SessionNotification");
        check(&[announce("write")], "not a valid SessionNotification");
        check(&[json!({"jsonrpc": "2.0", "id": 2, "error": "no"})], "not a valid Error");
        check(&[request("session/prompt", json!({}))], "the schema has no Request");
        check(&[json!("INFO starting")], "stdout carries something other");
    }

    #[test]
    fn frames_out_of_order_are_caught() {
        let early = chunk("t", json!({"type": "text", "text": "hello"}));
        assert_eq!(breach(&[reply(3, json!({"sessionId": "t"})), early.clone()]), None);
        check(&[early], "a frame came before the session/new reply");
        check(&[ask()], "a permission request names no open tool call");
        check(&[complete()], "an update names no open tool call");
        check(&[announce("edit"), complete(), announce("edit")], "a tool call's id was used");
        check(&[announce("edit"), end_turn()], "tool call c is open at the reply");
        check(&[end_turn(), announce("edit")], "a tool call changed outside a turn");
        check(&[end_turn(), end_turn()], "a reply to a request that is not waiting");
    }

    #[test]
    fn a_method_that_was_not_offered_is_caught() {
        let read = request("fs/read_text_file", json!({"sessionId": "s", "path": "/a"}));
        check(&[read], "the editor did not offer this method");
    }
}
