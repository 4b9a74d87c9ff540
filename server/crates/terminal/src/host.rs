//! The agent's side of the chat: everything becomes a message, so that the order is kept.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{
    AgentError, Answer, CommandInfo, Elicitation, Elicited, Event, Host, Menu, PermissionRequest,
    Stop,
};
use cowrite_config::Settings;
use cowrite_workspace::EditorFiles;
use cowrite_workspace::link::Link;
use tokio::sync::{mpsc, oneshot};

use crate::shell::Ran;

pub(crate) enum Message {
    Event(Event),
    Menu(Menu),
    TurnEnded(Result<Stop, AgentError>),
    ShellOutput(String),
    ShellEnded(Ran),
    Request(Request),
}

/// What the transcript cannot deal with alone.
pub(crate) enum Request {
    Commands(Vec<CommandInfo<String>>),
    Permission(PermissionRequest, oneshot::Sender<Answer>),
    Form(Elicitation, oneshot::Sender<Elicited>),
}

#[derive(Clone)]
pub(crate) struct Outbox(pub(crate) mpsc::UnboundedSender<Message>);

impl Outbox {
    pub(crate) fn send(&self, message: Message) {
        // The chat may have moved on to another session.
        let _ = self.0.send(message);
    }
}

pub(crate) struct ChatHost {
    pub(crate) outbox: Outbox,
    pub(crate) link: Arc<Link>,
    pub(crate) draws_forms: bool,
}

#[async_trait]
impl Host for ChatHost {
    fn show(&self, event: &Event) {
        self.outbox.send(Message::Event(event.clone()));
    }

    fn replay(&self, event: &Event) {
        self.show(event);
    }

    fn offer(&self, menu: &Menu) {
        self.outbox.send(Message::Menu(menu.clone()));
    }

    fn offer_commands(&self, commands: Vec<CommandInfo<String>>) {
        self.outbox.send(Message::Request(Request::Commands(commands)));
    }

    async fn ask_permission(&self, request: PermissionRequest) -> Answer {
        let (reply, answer) = oneshot::channel();
        self.outbox.send(Message::Request(Request::Permission(request, reply)));
        answer.await.unwrap_or(Answer::Dismissed)
    }

    async fn elicit(&self, elicitation: Elicitation) -> Elicited {
        if !self.draws_forms {
            return Elicited::Unsupported;
        }
        let (reply, answer) = oneshot::channel();
        self.outbox.send(Message::Request(Request::Form(elicitation, reply)));
        answer.await.unwrap_or(Elicited::Dismissed)
    }

    fn files(&self, _settings: &Settings) -> Option<Arc<dyn EditorFiles>> {
        None
    }

    fn link(&self) -> Arc<Link> {
        self.link.clone()
    }
}
