//! The ways to sign in that a client is offered. No secret ever crosses the protocol.

use agent_client_protocol::v1::schema as acp;
use cowrite_agent::AgentError;
use serde_json::json;

/// A client adds `--login` to the agent's command to sign in through a terminal.
pub const LOGIN_FLAG: &str = "login";

const EXISTING: &str = "api-key";
const TERMINAL: &str = "setup";
/// The extension that came before terminal methods, which older releases of Zed know.
const OLDER_TERMINAL: &str = "terminal-auth";

/// The first needs no dialogue, because some clients call it on every connect.
pub(crate) fn methods(client: &acp::ClientCapabilities) -> Vec<acp::AuthMethod> {
    let existing = acp::AuthMethodAgent::new(EXISTING, "API key")
        .description("Use the providers in Cowrite's settings and the keys in its environment");
    let (name, description) = ("Set up a model", "Pick a provider and sign in, in a terminal");
    let is_older = client.meta.as_ref().and_then(|meta| meta.get(OLDER_TERMINAL)?.as_bool());
    let older = is_older.filter(|&it| it).and_then(|_| {
        let program = std::env::current_exe().ok()?;
        let command = json!({"label": name, "command": program.to_str()?, "args": ["setup"]});
        Some(acp::Meta::from_iter([(OLDER_TERMINAL.to_owned(), command)]))
    });

    let mut methods = vec![acp::AuthMethod::Agent(existing)];
    if client.auth.terminal {
        let method = acp::AuthMethodTerminal::new(TERMINAL, name).description(description);
        let arguments = vec![format!("--{LOGIN_FLAG}")];
        methods.push(acp::AuthMethod::Terminal(method.args(arguments).meta(older)));
    } else if older.is_some() {
        let method = acp::AuthMethodAgent::new(TERMINAL, name).description(description);
        methods.push(acp::AuthMethod::Agent(method.meta(older)));
    }
    methods
}

/// Succeeds even with no key, because some clients give up if it fails. The first prompt then says
/// what is missing, where the user can see it.
pub(crate) fn authenticate(
    request: &acp::AuthenticateRequest,
) -> Result<acp::AuthenticateResponse, AgentError> {
    match &*request.method_id.0 {
        EXISTING | TERMINAL => Ok(acp::AuthenticateResponse::new()),
        other => {
            Err(AgentError::Invalid(format!("There is no method `{other}`. Use `{EXISTING}`.")))
        }
    }
}
