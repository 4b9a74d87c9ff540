//! Questions for the user that are not about permission: a form to fill in, or a page to visit.
//!
//! A form must never ask for a secret, since its answer is stored and may reach a model.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Map, Value, json};

use crate::desk::Desk;
use crate::event::CallId;
use crate::gate::CANCEL_FOLLOWS_WITHIN;
use crate::tool::{Prepared, ToolContext, ToolError, ToolOutput};

#[derive(Clone, Debug, PartialEq)]
pub struct Elicitation {
    /// The announced call that asks, if one does.
    pub call: Option<CallId>,
    pub message: String,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    /// A JSON Schema of an object whose properties are strings, numbers, booleans or choices.
    Form(Value),
    /// A visit to a page. `id` is unique in the process, and names it to `Host::end_visit`.
    Visit { id: String, url: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Elicited {
    /// The form's fields, unchecked. For a visit there are none: the user has only agreed to go.
    Accepted(Map<String, Value>),
    Declined,
    /// The question went away unanswered.
    Dismissed,
    /// The front end cannot draw this question, but someone reads the chat.
    Unsupported,
    /// There is nobody to ask.
    Unattended,
}

/// Set by a question that was put in the chat, to end the turn.
#[derive(Default)]
struct AskedInChat(AtomicBool);

impl Desk {
    /// Waits for the session's other questions first. A cancel dismisses it.
    pub async fn elicit(&self, elicitation: Elicitation) -> Elicited {
        let asking = async {
            let _one_at_a_time = self.session.asking.lock().await;
            let elicited = self.session.recorder.host.elicit(elicitation).await;
            if elicited == Elicited::Dismissed {
                tokio::time::sleep(CANCEL_FOLLOWS_WITHIN).await;
            }
            elicited
        };
        self.cancelled().run_until_cancelled(asking).await.unwrap_or(Elicited::Dismissed)
    }

    /// Whether the last call has left the user a question to answer with their next prompt.
    pub(crate) fn take_asked_in_chat(&self) -> bool {
        self.state::<AskedInChat>().0.swap(false, Ordering::Relaxed)
    }
}

impl ToolContext {
    /// A call that asks the model's question, and whose result is the answer.
    pub fn ask_user(&self, question: String, options: Vec<String>) -> Prepared {
        let (desk, call) = (self.desk.clone(), Some(self.gate.call));
        self.converse(async move {
            let wanted = Wanted::Form(form(&options));
            let elicited = desk.elicit(Elicitation { call, message: question.clone(), wanted });
            let said = match elicited.await {
                Elicited::Accepted(fields) => answer(&fields),
                Elicited::Declined => None,
                Elicited::Unattended => return Ok(ToolOutput::text(UNATTENDED)),
                Elicited::Dismissed if desk.cancelled().is_cancelled() => {
                    return Err(ToolError::new("Cancelled by the user."));
                }
                Elicited::Dismissed | Elicited::Unsupported => {
                    desk.notice(in_chat(&question, &options));
                    desk.state::<AskedInChat>().0.store(true, Ordering::Relaxed);
                    return Ok(ToolOutput::text(IN_CHAT));
                }
            };
            Ok(ToolOutput::text(said.unwrap_or_else(|| DECLINED.into())))
        })
    }
}

const IN_CHAT: &str =
    "Asked in the chat, with any options numbered from 1. The user's next message follows.";
const DECLINED: &str = "The user chose not to answer. Do not ask again: say what you assume.";
const UNATTENDED: &str = "There is nobody to ask. Take the safest course, and say what you assume.";

/// The user can always answer in their own words.
fn form(options: &[String]) -> Value {
    if options.is_empty() {
        let properties = json!({"text": {"type": "string", "title": "Answer"}});
        return json!({"type": "object", "properties": properties, "required": ["text"]});
    }
    json!({"type": "object", "properties": {
        "choice": {"type": "string", "title": "Answer", "enum": options},
        "text": {"type": "string", "title": "Or in your own words"},
    }})
}

fn answer(fields: &Map<String, Value>) -> Option<String> {
    let filled = ["choice", "text"].into_iter().filter_map(|name| fields.get(name)?.as_str());
    let filled: Vec<_> = filled.map(str::trim).filter(|text| !text.is_empty()).collect();
    (!filled.is_empty()).then(|| format!("The user answered: {}", filled.join("\n")))
}

fn in_chat(question: &str, options: &[String]) -> String {
    if options.is_empty() {
        return question.into();
    }
    let list: String = (1..).zip(options).map(|(n, option)| format!("{n}. {option}\n")).collect();
    format!("{question}\n\n{list}\nAnswer with a number, or in your own words.")
}
