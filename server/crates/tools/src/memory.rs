//! `memory` and `/memory`: notes that outlast a session, for one project or for all of them.

mod notes;
mod secrets;

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use cowrite_agent::{
    Advisor, CallReport, CallSummary, CommandInfo, Commands, Desk, Prepared, Response, Tool,
    ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec, fenced, parse_arguments,
};
use cowrite_workspace::{Project, WorkspacePath};
use serde::Deserialize;
use serde_json::{Value, json};

use self::notes::{BUDGET, Notes, Scope, unbulleted};
use crate::describing::spec;
use crate::saved::{beginning, off_thread, one_line, show_notices};

const USAGE: &str = "Edit these files, or use `/memory add NOTE` and `/memory forget WORDS`. \
    `/memory user add NOTE` is for all projects.";

pub(crate) struct Memory;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Add,
    Forget,
}

#[derive(Deserialize)]
struct Arguments {
    action: Action,
    text: String,
    scope: Option<Scope>,
}

/// A change that has been checked.
struct Edit {
    action: Action,
    text: String,
    scope: Scope,
}

impl Edit {
    fn new(Arguments { action, text, scope }: Arguments) -> Result<Self, ToolError> {
        let text = one_line(unbulleted(&text), usize::MAX);
        if text.is_empty() {
            return Err(ToolError::new("The text is empty. Say what to add or forget."));
        }
        if matches!(action, Action::Add) && secrets::holds_secret(&text) {
            return Err(ToolError::new(
                "Not saved: this looks like a secret. Note where it is kept, without its value.",
            ));
        }
        Ok(Self { action, text, scope: scope.unwrap_or_default() })
    }

    async fn apply(self, desk: Desk) -> Result<String, ToolError> {
        let applying = tokio::task::spawn_blocking(move || {
            let (notes, scope) = (Notes::of(self.scope, &desk), self.scope.name());
            match self.action {
                Action::Add => notes.add(&self.text).map(|()| format!("Saved in {scope} memory.")),
                Action::Forget => {
                    notes.forget(&self.text).map(|()| format!("Removed from {scope} memory."))
                }
            }
        });
        applying.await?
    }
}

#[async_trait]
impl Tool for Memory {
    fn spec(&self) -> ToolSpec {
        spec(
            "memory",
            "Keep a short, lasting fact or preference for later sessions, or forget one by quoting \
             it. No secrets, no task state. Scope user is for all projects.",
            json!({
                "action": {"type": "string", "enum": ["add", "forget"]},
                "text": {"type": "string"},
                "scope": {"type": "string", "enum": ["project", "user"]},
            }),
            &["action", "text"],
        )
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let title = if arguments["action"] == "forget" { "Forget a note" } else { "Save a note" };
        CallSummary::new(ToolKind::Other, title)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let (edit, desk) = (Edit::new(parse_arguments(arguments)?)?, Desk::clone(context));
        Ok(Prepared::note(edit.text.clone(), edit.scope == Scope::User, move |_| async move {
            edit.apply(desk).await.map(ToolOutput::text)
        }))
    }
}

/// The notes as the model last had them. `None` until this process has seen the session.
#[derive(Default)]
struct Told(Mutex<Option<String>>);

/// The notes as they are now, and as they were at the last look.
async fn look(desk: &Desk) -> Option<(String, Option<String>)> {
    let now = off_thread(desk, recall).await?;
    show_notices(desk);
    let told = desk.state::<Told>();
    let earlier = told.0.lock().unwrap_or_else(PoisonError::into_inner).replace(now.clone());
    Some((now, earlier))
}

fn recall(desk: &Desk) -> String {
    let block = |scope: Scope| {
        let (notes, workspace) = (Notes::of(scope, desk), desk.workspace());
        let text = notes.read().inspect_err(|error| workspace.notify_once(error.message())).ok()?;
        if text.len() > BUDGET {
            let path = notes.path.display();
            workspace.notify_once(format!(
                "`{path}` is too long: the model has its first {BUDGET} bytes. Shorten it."
            ));
        }
        let (scope, text) = (scope.name(), beginning(&text, BUDGET));
        (!text.is_empty()).then(|| format!("<memory scope=\"{scope}\">\n{text}\n</memory>"))
    };
    Scope::ALL.into_iter().filter_map(block).collect::<Vec<_>>().join("\n")
}

#[async_trait]
impl Advisor for Memory {
    async fn briefing(&self, desk: &Desk) -> Option<String> {
        Some(look(desk).await?.0).filter(|notes| !notes.is_empty())
    }

    async fn on_prompt(&self, _: &str, _: &[WorkspacePath], desk: &Desk) -> Option<String> {
        let (now, earlier) = look(desk).await?;
        (earlier? != now).then(|| format!("<note>Memory was edited. All of it now:\n{now}</note>"))
    }

    async fn after_call(&self, call: &CallReport<'_>, failed: bool, desk: &Desk) -> Option<String> {
        if call.tool == "memory" && !failed {
            // The model need not be told of its own change.
            look(desk).await;
        }
        None
    }
}

#[async_trait]
impl Commands for Memory {
    async fn list(&self, _: &Desk) -> Vec<CommandInfo<String>> {
        let (description, hint) =
            ("Show or change the saved notes", Some("add NOTE | forget WORDS"));
        vec![CommandInfo { name: "memory", description, hint }.into()]
    }

    fn takes_mentions(&self) -> bool {
        true
    }

    async fn run(&self, _: &str, argument: &str, desk: &Desk) -> Result<Response, ToolError> {
        let (scope, rest) = match first_word(argument) {
            ("user", rest) => (Scope::User, rest),
            ("project", rest) => (Scope::Project, rest),
            _ => (Scope::Project, argument),
        };
        let (action, text) = match first_word(rest) {
            ("add", text) => (Action::Add, text),
            ("forget", text) => (Action::Forget, text),
            _ => return Ok(Response::Notice(off_thread(desk, show).await.unwrap_or_default())),
        };
        let edit = Edit::new(Arguments { action, text: text.into(), scope: Some(scope) })?;
        edit.apply(desk.clone()).await.map(Response::Notice)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""))
}

fn show(desk: &Desk) -> String {
    let sections = Scope::ALL.map(|scope| {
        let notes = Notes::of(scope, desk);
        let content = match notes.read() {
            Ok(text) if text.is_empty() => "No notes.".into(),
            Ok(text) => {
                format!("{} of {BUDGET} bytes:\n\n{}", text.len(), fenced("markdown", &text))
            }
            Err(error) => error.message().into(),
        };
        format!("**{} memory**, in `{}`\n\n{content}\n\n", scope.name(), notes.path.display())
    });
    sections.concat() + USAGE
}
