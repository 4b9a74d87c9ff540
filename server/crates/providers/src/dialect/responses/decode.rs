//! A Responses stream.
//!
//! In `opaque`, reasoning keeps its whole item. Text and calls keep the fields of theirs that the
//! block lacks. A call's arguments come from its finished item, so the fragments of calls that a
//! server interleaves, and fails to label, are never mixed.

use serde_json::{Map, Value};

use crate::dialect::{Decoder, Progress, lossy, parse_event, text};
use crate::draft::{Draft, Slot, weight};
use crate::fault::Fault;
use crate::{Finish, Usage};

const KEPT_FIELDS: [&str; 5] = ["id", "status", "phase", "namespace", "thought_signature"];

#[derive(Default)]
pub(super) struct ResponsesDecoder {
    items: Vec<Item>,
    has_refused: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Message,
    Reasoning,
    Call,
}

struct Item {
    kind: Kind,
    label: Label,
    slot: Slot,
    /// The deltas so far.
    streamed: String,
    is_done: bool,
}

/// How an event names its item. Compatible servers leave out any of these.
struct Label {
    id: String,
    call_id: String,
    index: Option<u64>,
}

impl Kind {
    /// `None` for the tools that a server runs itself, and for kinds yet to come.
    fn of(item: &Value) -> Option<Self> {
        match text(&item["type"]) {
            "message" => Some(Self::Message),
            "reasoning" => Some(Self::Reasoning),
            "function_call" => Some(Self::Call),
            _ => None,
        }
    }
}

impl Label {
    fn of(item: &Value, event: &Value) -> Self {
        Self {
            id: text(item.get("id").unwrap_or(&event["item_id"])).to_owned(),
            call_id: text(&item["call_id"]).to_owned(),
            index: event["output_index"].as_u64(),
        }
    }

    /// llama.cpp names a call by its `call_id` where the item's id belongs.
    fn shares_id(&self, other: &Self) -> bool {
        let mut ids = [&self.id, &self.call_id].into_iter().filter(|id| !id.is_empty());
        ids.any(|id| *id == other.id || *id == other.call_id)
    }

    fn is_another_call(&self, other: &Self) -> bool {
        !self.call_id.is_empty() && !other.call_id.is_empty() && self.call_id != other.call_id
    }
}

impl Decoder for ResponsesDecoder {
    fn event(&mut self, bytes: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        if bytes == b"[DONE]" {
            return Ok(Progress::Unfinished);
        }
        let event = parse_event(bytes)?;
        let item = &event["item"];
        match (text(&event["type"]).trim_start_matches("response."), Kind::of(item)) {
            ("output_item.added", Some(kind)) => {
                self.open(kind, Label::of(item, &event), draft);
            }
            ("output_item.done", Some(kind)) => {
                let label = Label::of(item, &event);
                let found = self.find(kind, &label, |_, item| !item.is_done);
                let position = found.unwrap_or_else(|| self.open(kind, label, draft));
                self.close(position, item, draft);
            }
            ("output_text.delta" | "refusal.delta", _) => self.delta(Kind::Message, &event, draft),
            ("reasoning_summary_text.delta" | "reasoning_text.delta", _) => {
                self.delta(Kind::Reasoning, &event, draft);
            }
            ("reasoning_summary_part.added", _) => self.new_paragraph(&event, draft),
            ("function_call_arguments.delta", _) => self.delta(Kind::Call, &event, draft),
            (ending @ ("completed" | "incomplete" | "failed"), _) => {
                self.end(ending, &event["response"], draft)?;
                return Ok(Progress::Ended);
            }
            // A body that is no stream of this dialect.
            ("", _) => return Err(Fault::Unexpected(lossy(bytes))),
            _ => {}
        }
        Ok(Progress::Unfinished)
    }
}

impl ResponsesDecoder {
    fn open(&mut self, kind: Kind, label: Label, draft: &mut Draft<'_>) -> usize {
        let slot = match kind {
            Kind::Message => draft.open_text(),
            Kind::Reasoning => draft.open_reasoning(),
            Kind::Call => draft.open_call(&label.call_id, ""),
        };
        draft.bytes += label.id.len();
        self.items.push(Item { kind, label, slot, streamed: String::new(), is_done: false });
        self.items.len() - 1
    }

    /// By id, else by index, else the first that it can be.
    fn find(
        &self,
        kind: Kind,
        label: &Label,
        is_free: impl Fn(usize, &Item) -> bool,
    ) -> Option<usize> {
        let candidates = self.items.iter().enumerate().filter(|(position, item)| {
            item.kind == kind && is_free(*position, item) && !label.is_another_call(&item.label)
        });
        let closest = candidates.min_by_key(|(_, item)| {
            (
                !label.shares_id(&item.label),
                label.index.is_none() || label.index != item.label.index,
            )
        });
        closest.map(|(position, _)| position)
    }

    fn delta(&mut self, kind: Kind, event: &Value, draft: &mut Draft<'_>) {
        let (label, piece) = (Label::of(&Value::Null, event), text(&event["delta"]));
        let found = self.find(kind, &label, |_, item| !item.is_done);
        if kind == Kind::Call {
            let is_named = |item: &&mut Item| label.shares_id(&item.label);
            if let Some(item) = found.map(|position| &mut self.items[position]).filter(is_named) {
                item.streamed.push_str(piece);
                draft.bytes += piece.len();
            }
            return;
        }
        self.has_refused |= event["type"] == "response.refusal.delta";
        let position = found.unwrap_or_else(|| self.open(kind, label, draft));
        let item = &mut self.items[position];
        item.streamed.push_str(piece);
        draft.append(item.slot, piece);
    }

    fn new_paragraph(&self, event: &Value, draft: &mut Draft<'_>) {
        let found = self.find(Kind::Reasoning, &Label::of(&Value::Null, event), |_, i| !i.is_done);
        let item = found.map(|position| &self.items[position]);
        if let Some(item) = item.filter(|item| !item.streamed.is_empty()) {
            draft.append(item.slot, "\n\n");
        }
    }

    /// Takes the finished item, and shows whatever of it was not streamed.
    fn close(&mut self, position: usize, whole: &Value, draft: &mut Draft<'_>) {
        let item = &mut self.items[position];
        item.is_done = true;
        draft.bytes += weight(whole).saturating_sub(item.streamed.len());
        let parts = |field: &str| whole[field].as_array().into_iter().flatten();
        let texts: Vec<&str> = (parts("summary").chain(parts("content")))
            .map(|part| text(part.get("text").unwrap_or(&part["refusal"])))
            .collect();
        match item.kind {
            Kind::Message => {
                self.has_refused |= parts("content").any(|part| part["type"] == "refusal");
                let whole_text = texts.concat();
                draft.append(item.slot, whole_text.strip_prefix(&item.streamed).unwrap_or(""));
            }
            Kind::Reasoning if item.streamed.is_empty() => {
                draft.append(item.slot, &texts.join("\n\n"));
            }
            Kind::Reasoning => {}
            Kind::Call => {
                if let Some(call) = draft.call(item.slot) {
                    call.name = text(&whole["name"]).to_owned();
                    call.arguments = match &whole["arguments"] {
                        object @ Value::Object(_) => object.to_string(),
                        Value::String(arguments) if !arguments.is_empty() => arguments.clone(),
                        _ => std::mem::take(&mut item.streamed),
                    };
                }
            }
        }
        *draft.opaque(item.slot) = replayed_fields(item.kind, whole);
    }

    fn end(&mut self, ending: &str, response: &Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let status = response["status"].as_str().filter(|_| ending == "completed");
        let reason = text(&response["incomplete_details"]["reason"]);
        let finish = match (status.unwrap_or(ending), reason) {
            ("failed" | "cancelled", _) => return Err(failure(response)),
            ("incomplete", "content_filter") => Finish::Refusal,
            ("incomplete", "max_output_tokens" | "max_tokens" | "") => Finish::OutputLimit,
            ("incomplete", _) => return Err(Fault::Cut(format!("the server gave up: {reason}"))),
            _ => Finish::Done,
        };
        self.reconcile(&response["output"], draft);
        let has_open_call = self.items.iter().any(|item| item.kind == Kind::Call && !item.is_done);
        if finish == Finish::Done && has_open_call {
            return Err(Fault::Cut("a tool call was never finished".to_owned()));
        }
        draft.finish = Some(if self.has_refused { Finish::Refusal } else { finish });
        draft.usage = usage(&response["usage"]);
        Ok(())
    }

    /// The last event may repeat the items. Some servers give an item only there, and Azure may
    /// give its encrypted reasoning only there.
    fn reconcile(&mut self, output: &Value, draft: &mut Draft<'_>) {
        let mut matched = Vec::new();
        for whole in output.as_array().into_iter().flatten() {
            let Some(kind) = Kind::of(whole) else { continue };
            let label = Label::of(whole, &Value::Null);
            let found = self.find(kind, &label, |position, _| !matched.contains(&position));
            // A call that comes again under a new id must not run twice.
            let has_calls = self.items.iter().enumerate().any(|(position, item)| {
                item.kind == Kind::Call && item.is_done && !matched.contains(&position)
            });
            let position = match found {
                Some(position) => position,
                None if kind == Kind::Call && has_calls => continue,
                None => self.open(kind, label, draft),
            };
            matched.push(position);
            let Item { slot, is_done, .. } = self.items[position];
            if !is_done {
                self.close(position, whole, draft);
            } else if kind == Kind::Reasoning
                && text(&draft.opaque(slot)["encrypted_content"]).is_empty()
            {
                *draft.opaque(slot) = replayed_fields(kind, whole);
            }
        }
    }
}

fn replayed_fields(kind: Kind, whole: &Value) -> Value {
    let fields = whole.as_object().into_iter().flatten().filter(|(field, value)| {
        let is_kept = KEPT_FIELDS.contains(&field.as_str());
        !value.is_null() && (kind == Kind::Reasoning || is_kept)
    });
    fields.map(|(field, value)| (field.clone(), value.clone())).collect::<Map<_, _>>().into()
}

/// Only the error is passed on: the rest of a response repeats the request.
fn failure(response: &Value) -> Fault {
    match &response["error"] {
        Value::Null => Fault::Cut("the server gave up without a reason".to_owned()),
        error => Fault::Reported(serde_json::json!({"error": error}).to_string()),
    }
}

fn usage(usage: &Value) -> Option<Usage> {
    let details = &usage["input_tokens_details"];
    let count = |names: [&str; 2]| names.iter().find_map(|name| details[name].as_u64());
    let cache_read = count(["cached_tokens", "cache_read_input_tokens"]).unwrap_or(0);
    let cache_write = count(["cache_write_tokens", "cache_creation_input_tokens"]).unwrap_or(0);
    let input = usage["input_tokens"].as_u64()?.saturating_sub(cache_read);
    let output = usage["output_tokens"].as_u64().unwrap_or(0);
    Some(Usage { input: input.saturating_sub(cache_write), cache_read, cache_write, output })
}
