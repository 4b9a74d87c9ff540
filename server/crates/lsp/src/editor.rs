//! The calls that the server makes to the editor.
//!
//! Each runs in a task of its own that nothing cancels: the caller must not wait on the editor,
//! and tower-lsp panics when the reply to a dropped request arrives.

use cowrite_graph::Progress;
use lsp_types::notification::{self, DidChangeWatchedFiles, Notification};
use lsp_types::request::{ApplyWorkspaceEdit, Request, WorkDoneProgressCreate};
use lsp_types::{
    ApplyWorkspaceEditParams, MessageType, ProgressParams, ProgressParamsValue, ProgressToken,
    Registration, WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressCreateParams,
    WorkDoneProgressEnd, WorkDoneProgressReport, WorkspaceEdit,
};
use serde_json::json;
use tokio::sync::mpsc;
use tower_lsp::Client;

#[derive(Clone)]
pub(crate) struct Editor {
    client: Client,
}

impl Editor {
    pub(crate) fn new(client: Client) -> Self {
        Self { client }
    }

    pub(crate) fn warn(&self, message: String) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_message(MessageType::WARNING, message).await });
    }

    pub(crate) fn refresh_lenses(&self) {
        let client = self.client.clone();
        tokio::spawn(async move {
            if let Err(error) = client.code_lens_refresh().await {
                tracing::debug!("the editor did not refresh its lenses: {error}");
            }
        });
    }

    /// Shows each run of `steps`, from none done to all, as one piece of work.
    pub(crate) fn show_progress(&self, mut steps: mpsc::UnboundedReceiver<Progress>) {
        let client = self.client.clone();
        tokio::spawn(async move {
            let (mut runs, mut accepted) = (0, None);
            while let Some(step) = steps.recv().await {
                if step.done == 0 {
                    runs += 1;
                    let token = ProgressToken::String(format!("cowrite/index/{runs}"));
                    let params = WorkDoneProgressCreateParams { token: token.clone() };
                    let answer = client.send_request::<WorkDoneProgressCreate>(params).await;
                    accepted = answer.ok().map(|()| token);
                }
                if let Some(token) = accepted.clone() {
                    let params = ProgressParams { token, value: describe(step) };
                    client.send_notification::<notification::Progress>(params).await;
                }
            }
        });
    }

    /// The future gives the editor's message, if it answers with an error.
    pub(crate) fn request<R>(
        &self,
        params: R::Params,
    ) -> impl Future<Output = Result<R::Result, String>> + use<R>
    where
        R: Request<Params: Send + 'static, Result: Send + 'static> + 'static,
    {
        let client = self.client.clone();
        let call = tokio::spawn(async move { client.send_request::<R>(params).await });
        async move {
            call.await.map_err(|error| error.to_string())?.map_err(|error| error.message.into())
        }
    }

    /// Ends once the notification is queued, so it precedes any later call.
    pub(crate) async fn notify<N: Notification>(&self, params: N::Params) {
        self.client.send_notification::<N>(params).await;
    }

    /// Sends `edit`. The future gives the editor's reason, if it declines.
    pub(crate) fn apply_edit(
        &self,
        edit: WorkspaceEdit,
    ) -> impl Future<Output = Result<(), String>> + use<> {
        let call =
            self.request::<ApplyWorkspaceEdit>(ApplyWorkspaceEditParams { edit, label: None });
        async move {
            match call.await? {
                answer if answer.applied => Ok(()),
                answer => Err(answer.failure_reason.unwrap_or_else(|| "it gave no reason".into())),
            }
        }
    }

    /// Asks to hear of changes on disk, and calls `accepted` if the editor agrees.
    pub(crate) fn watch_files(&self, accepted: impl FnOnce() + Send + 'static) {
        let client = self.client.clone();
        let registration = Registration {
            id: "cowrite/files".into(),
            method: DidChangeWatchedFiles::METHOD.into(),
            // Not only sources: folders, ignore files and manifests shape the graph too.
            register_options: Some(json!({ "watchers": [{ "globPattern": "**/*" }] })),
        };
        tokio::spawn(async move {
            match client.register_capability(vec![registration]).await {
                Ok(()) => accepted(),
                Err(error) => tracing::debug!("the editor will not watch files: {error}"),
            }
        });
    }
}

fn describe(Progress { done, total }: Progress) -> ProgressParamsValue {
    let message = Some(format!("{done} of {total} files"));
    let (percentage, cancellable) = (Some((done * 100 / total) as u32), None);
    ProgressParamsValue::WorkDone(if done == 0 {
        let title = "Indexing".into();
        WorkDoneProgress::Begin(WorkDoneProgressBegin { title, cancellable, message, percentage })
    } else if done < total {
        WorkDoneProgress::Report(WorkDoneProgressReport { cancellable, message, percentage })
    } else {
        WorkDoneProgress::End(WorkDoneProgressEnd { message })
    })
}
