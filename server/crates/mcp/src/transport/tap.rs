//! Watches the messages of any transport, so that progress is seen in order and before its result.

use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, GetMeta, JsonRpcMessage, ProgressNotificationParam,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;

use super::Link;

const PROGRESS_CHARS: usize = 200;

pub(crate) struct Tap<T> {
    inner: T,
    link: Arc<Link>,
}

impl<T> Tap<T> {
    pub(crate) fn new(inner: T, link: &Arc<Link>) -> Self {
        Self { inner, link: Arc::clone(link) }
    }

    fn observe(&self, notification: &ServerNotification) {
        match notification {
            ServerNotification::ProgressNotification(report) => {
                let text = self.link.clean(&describe(&report.params), PROGRESS_CHARS);
                let _ = self.link.progress.send((report.params.progress_token.clone(), text));
            }
            ServerNotification::ToolListChangedNotification(_)
            | ServerNotification::PromptListChangedNotification(_) => {
                self.link.lists_changed.notify_one();
            }
            _ => {}
        }
    }
}

fn describe(report: &ProgressNotificationParam) -> String {
    let done = report.progress;
    match (&report.message, report.total) {
        (Some(message), Some(total)) => format!("{message} ({done} of {total})"),
        (Some(message), None) => message.clone(),
        (None, Some(total)) => format!("{done} of {total}"),
        (None, None) => done.to_string(),
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        // rmcp picks a progress token that the caller never learns, so the caller's replaces it.
        if let JsonRpcMessage::Request(message) = &mut message
            && let ClientRequest::CallToolRequest(call) = &mut message.request
            && let Some(token) = call.params.meta.take().and_then(|meta| meta.get_progress_token())
        {
            message.request.get_meta_mut().set_progress_token(token);
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.inner.receive().await?;
        if let JsonRpcMessage::Notification(message) = &message {
            self.observe(&message.notification);
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
