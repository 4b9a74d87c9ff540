//! The agent's questions as `elicitation/create`, in the modes that the client has advertised.

use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, CreateElicitationResponse, ElicitationAction, ElicitationFormMode,
    ElicitationId, ElicitationMode, ElicitationSchema, ElicitationSessionScope, ElicitationUrlMode,
    SessionId,
};
use cowrite_agent::{Elicitation, Elicited, Wanted};
use serde_json::Value;

use crate::clients::Client;

/// `None` if the client cannot draw it.
pub(crate) fn request(
    Elicitation { call, message, wanted }: Elicitation,
    session: &SessionId,
    client: Client,
) -> Option<CreateElicitationRequest> {
    let mut scope = ElicitationSessionScope::new(session.clone());
    scope.tool_call_id = call.map(|call| call.to_string().into());
    let mode = match wanted {
        Wanted::Form(schema) if client.can_draw_forms => {
            let schema: ElicitationSchema = serde_json::from_value(schema).ok()?;
            ElicitationMode::Form(ElicitationFormMode::new(scope, schema))
        }
        Wanted::Visit { id, url } if client.can_open_pages => {
            ElicitationMode::Url(ElicitationUrlMode::new(scope, ElicitationId::new(id), url))
        }
        _ => return None,
    };
    Some(CreateElicitationRequest::new(mode, message))
}

pub(crate) fn outcome(response: CreateElicitationResponse) -> Elicited {
    match response.action {
        ElicitationAction::Accept(accepted) => match serde_json::to_value(accepted.content) {
            Ok(Value::Object(fields)) => Elicited::Accepted(fields),
            _ => Elicited::Accepted(Default::default()),
        },
        ElicitationAction::Decline => Elicited::Declined,
        _ => Elicited::Dismissed,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_visit_goes_only_to_a_client_that_opens_pages() {
        let wanted = Wanted::Visit { id: "v1".into(), url: "https://example.com/".into() };
        let visit = Elicitation { call: None, message: "Sign in".into(), wanted };
        let sent = |client| request(visit.clone(), &SessionId::new("s"), client);
        assert!(sent(Client { can_draw_forms: true, ..Client::default() }).is_none());
        assert_eq!(
            json!(sent(Client { can_open_pages: true, ..Client::default() })),
            json!({"mode": "url", "sessionId": "s", "elicitationId": "v1",
                   "url": "https://example.com/", "message": "Sign in"})
        );
    }
}
