//! The question of whether to trust the project's settings, asked at a session's first prompt.
//!
//! It is drawn as a tool call, since a permission request must be about one. The model sees none
//! of it.

use cowrite_config::{Proposal, Standing};
use serde_json::json;

use crate::error::AgentError;
use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event, ToolKind};
use crate::host::{Answer, PermissionRequest};
use crate::session::Conversation;

const DECLINED: &str = "Going on without the project's settings, except those that restrict the \
                        agent. To use them, run `cowrite trust` and start a new session.";

/// Ends with the proposal adopted or declined. A cancel drops this future, and decides nothing.
pub(crate) async fn settle(
    conversation: &mut Conversation,
    proposal: &Proposal,
) -> Result<(), AgentError> {
    let shared = conversation.shared.clone();
    let has_begun = !conversation.history.messages.is_empty();
    let adopt = || shared.adopt_settings(proposal.settings.clone(), has_begun);
    let title = match proposal.standing() {
        // `cowrite trust`, or another session, has answered since this one began.
        Ok(Standing::Trusted) => {
            adopt();
            return Ok(());
        }
        Ok(Standing::Changed) => "This project's settings have changed. Trust them?",
        Ok(Standing::Untrusted) | Err(_) => "Trust this project's settings?",
    };
    let (id, summary) =
        (CallId(shared.recorder.next_id()), CallSummary::new(ToolKind::Other, title));
    let content = vec![
        CallContent::Output(proposal.description()),
        CallContent::Note(
            "These came with the project, and do nothing unless you trust them. Allow applies \
             them to this session. If you reject them, your prompt goes on without them."
                .into(),
        ),
    ];
    conversation.show(Event::CallStarted {
        id,
        tool: "trust".into(),
        summary: summary.clone(),
        arguments: json!({ "settings": proposal.effects }),
    });
    let pending = Some(content.clone());
    conversation.show(Event::CallUpdated { id, status: CallStatus::Pending, content: pending });
    let always = Some("Trust them until they change".into());
    let request = PermissionRequest {
        call: id,
        summary,
        content,
        warning: None,
        always,
        leeway: Default::default(),
    };

    let answer = shared.ask_permission(request).await;
    if answer == Answer::Always {
        let proposal = proposal.clone();
        let saving = tokio::task::spawn_blocking(move || proposal.accept());
        if let Err(error) = saving.await.map_err(|_| AgentError::Panicked)? {
            conversation.notice(format!("{error} The settings hold for this session only."));
        }
    }
    if matches!(answer, Answer::Once | Answer::Always) {
        adopt();
        conversation.show(Event::CallUpdated { id, status: CallStatus::Completed, content: None });
    } else {
        conversation.show(Event::CallUpdated { id, status: CallStatus::Failed, content: None });
        conversation.notice(DECLINED);
    }
    Ok(())
}
