//! One session's side of the connection: the [`Host`] that the agent draws on.

use std::sync::{Arc, Mutex, PoisonError};

use agent_client_protocol::v1::schema::{
    CompleteElicitationNotification, ConfigOptionUpdate, CurrentModeUpdate, ElicitationId, Meta,
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, SessionId, SessionNotification, SessionUpdate,
};
use async_trait::async_trait;
use cowrite_agent::{
    Answer, CommandInfo, Elicitation, Elicited, Event, Host, Menu, PermissionRequest,
};
use cowrite_config::{EditorFiles as FilesSetting, Settings};
use cowrite_protocol::acp::PermissionMeta;
use cowrite_workspace::EditorFiles;
use cowrite_workspace::link::Link;

use crate::backlog::Backlog;
use crate::clients::Client;
use crate::files::{ClientFiles, extension};
use crate::updates::{self, Drawing};
use crate::{Connection, elicit, menu};

const ALLOW_ONCE: &str = "allow_once";
const ALLOW_ALWAYS: &str = "allow_always";
const REJECT_ONCE: &str = "reject_once";

pub(crate) struct SessionHost {
    connection: Connection,
    session: SessionId,
    pub(crate) client: Client,
    link: Arc<Link>,
    backlog: Backlog,
    drawing: Mutex<Drawing>,
}

impl SessionHost {
    pub(crate) fn new(
        connection: Connection,
        session: SessionId,
        client: Client,
        link: Arc<Link>,
        backlog: Backlog,
    ) -> Arc<Self> {
        Arc::new(Self {
            connection,
            session,
            client,
            link,
            backlog,
            drawing: Mutex::new(Drawing::new(client)),
        })
    }

    pub(crate) fn send(&self, update: SessionUpdate) {
        let notification = SessionNotification::new(self.session.clone(), update);
        if let Err(error) = self.connection.send_notification(notification) {
            tracing::debug!(%error, "the client has gone");
        }
    }

    fn draw(&self, event: &Event) -> Vec<SessionUpdate> {
        self.drawing.lock().unwrap_or_else(PoisonError::into_inner).draw(event)
    }
}

#[async_trait]
impl Host for SessionHost {
    fn show(&self, event: &Event) {
        let updates = self.draw(event);
        // The client has already drawn the prompt that it sent.
        if !matches!(event, Event::Prompt { .. }) {
            updates.into_iter().for_each(|update| self.send(update));
        }
    }

    fn replay(&self, event: &Event) {
        self.draw(event).into_iter().for_each(|update| self.send(update));
    }

    async fn caught_up(&self) {
        self.backlog.caught_up().await;
    }

    fn offer(&self, menu: &Menu) {
        self.send(SessionUpdate::CurrentModeUpdate(CurrentModeUpdate::new(menu.current.mode.id())));
        if !self.client.quirks.no_config_options {
            let options = menu::config_options(menu);
            self.send(SessionUpdate::ConfigOptionUpdate(ConfigOptionUpdate::new(options)));
        }
    }

    fn offer_commands(&self, commands: Vec<CommandInfo<String>>) {
        self.send(menu::commands(commands));
    }

    async fn ask_permission(&self, request: PermissionRequest) -> Answer {
        use PermissionOptionKind as Kind;

        // One option of each kind at most, since some clients key them by kind.
        let mut options = vec![PermissionOption::new(ALLOW_ONCE, "Allow", Kind::AllowOnce)];
        if let Some(label) = &request.always {
            options.push(PermissionOption::new(ALLOW_ALWAYS, label, Kind::AllowAlways));
        }
        options.push(PermissionOption::new(REJECT_ONCE, "Reject and say why", Kind::RejectOnce));
        let call = updates::awaiting_permission(&request, self.client.quirks);
        let request = RequestPermissionRequest::new(self.session.clone(), call, options);
        match self.connection.send_request(request).block_task().await {
            Ok(response) => answer(response),
            Err(error) => {
                tracing::warn!(%error, "the client did not answer a permission request");
                Answer::Dismissed
            }
        }
    }

    async fn elicit(&self, elicitation: Elicitation) -> Elicited {
        let Some(request) = elicit::request(elicitation, &self.session, self.client) else {
            return Elicited::Unsupported;
        };
        match self.connection.send_request(request).block_task().await {
            Ok(response) => elicit::outcome(response),
            Err(error) => {
                tracing::warn!(%error, "the client did not answer an elicitation");
                Elicited::Unsupported
            }
        }
    }

    fn end_visit(&self, id: &str) {
        let ended = CompleteElicitationNotification::new(ElicitationId::new(id));
        if let Err(error) = self.connection.send_notification(ended) {
            tracing::debug!(%error, "the client has gone");
        }
    }

    fn files(&self, settings: &Settings) -> Option<Arc<dyn EditorFiles>> {
        let trusted = match settings.editor.files {
            Some(setting) => setting == FilesSetting::Trust,
            None => !self.client.quirks.unsafe_files,
        };
        // A write is safe only just after a read, which shows what it would replace.
        (trusted && self.client.can_read).then(|| {
            Arc::new(ClientFiles {
                connection: self.connection.clone(),
                session: self.session.clone(),
                can_write: self.client.can_write,
            }) as _
        })
    }

    fn link(&self) -> Arc<Link> {
        self.link.clone()
    }
}

/// An option that was never offered counts as a rejection.
fn answer(response: RequestPermissionResponse) -> Answer {
    let RequestPermissionOutcome::Selected(selected) = response.outcome else {
        return Answer::Dismissed;
    };
    match &*selected.option_id.0 {
        ALLOW_ONCE => Answer::Once,
        ALLOW_ALWAYS => Answer::Always,
        _ => Answer::Reject { reason: reason(response.meta).or_else(|| reason(selected.meta)) },
    }
}

fn reason(meta: Option<Meta>) -> Option<String> {
    extension::<PermissionMeta>(meta)?.reason
}
