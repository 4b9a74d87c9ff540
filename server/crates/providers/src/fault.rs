//! What went wrong on the wire, and the words in which the user hears of it.
//!
//! A server's own words reach a message only through `quote`, which removes the key.

use std::time::Duration;

use serde_json::Value;

use crate::provider::Provider;
use crate::{ProviderError, ProviderErrorKind as Kind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    MalformedKey,
    /// A whole sentence, with its next step.
    Credentials(String),
    Unreachable(String),
    Redirected(String),
    Status {
        status: u16,
        retry_after: Option<u64>,
        body: String,
    },
    /// An error event after a 200.
    Reported(String),
    Silent(Duration),
    Cut(String),
    /// Bytes that are not of the dialect.
    Unexpected(String),
    TooLarge,
    Empty,
}

const THROTTLING_SIGNS: &[&str] = &["rate limit", "rate_limit", "too many requests", "throttl"];
const SPENT_QUOTA_SIGNS: &[&str] =
    &["insufficient_quota", "credit balance", "insufficient balance", "per day", "daily limit"];
const OVERFLOW_SIGNS: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "request_too_large",
    "context_length_exceeded",
    "exceeds the context window",
    "exceed context limit",
    "input token count",
    "input is too long",
    "maximum context length",
    "maximum prompt length",
    "reduce the length of the messages",
    "exceeded model token limit",
    "context window exceeds limit",
    "longer than the model's context length",
    "greater than the context length",
    "exceed_context_size_error",
    "exceeds the available context size",
    "exceeds the context length",
];

impl Fault {
    /// `model` is `None` for a request that is about no one model.
    pub(crate) fn explain(&self, provider: &Provider, model: Option<&str>) -> ProviderError {
        let (name, address) = (&provider.name, provider.http.address());
        let who = model.map_or_else(|| format!("`{name}`"), |model| format!("`{name}/{model}`"));
        let again = "Send the message again, or choose another model";
        let check = format!("Check base_url and dialect in [providers.{name}]");
        let (kind, cause, next_step) = match self {
            Self::Credentials(message) => {
                return ProviderError { kind: Kind::Credentials, message: message.clone() };
            }
            Self::MalformedKey => (
                Kind::Credentials,
                format!("The API key for `{name}` holds characters that no key has"),
                replace_key(provider),
            ),
            Self::Unreachable(cause) => (
                Kind::Transient,
                format!("Cannot connect to `{name}` at {address}: {cause}"),
                "Check that the server is running and that its base_url and your network are right"
                    .into(),
            ),
            Self::Redirected(target) => (
                Kind::Setup,
                format!(
                    "{who} redirects to {}, where your key was not sent",
                    quote(target, provider)
                ),
                format!("If you trust that address, make it the base_url in [providers.{name}]"),
            ),
            Self::Status { status, retry_after, body } => {
                let (kind, what, next_step) = classify(Some(*status), *retry_after, body, provider);
                (
                    kind,
                    format!("{who} {what} (HTTP {status}): {}", quote(body, provider)),
                    next_step,
                )
            }
            Self::Reported(body) => {
                let (kind, what, next_step) = classify(None, None, body, provider);
                (kind, format!("{who} {what}: {}", quote(body, provider)), next_step)
            }
            Self::Silent(limit) => (
                Kind::Transient,
                format!("{who} timed out: it sent nothing for {} s", limit.as_secs()),
                format!(
                    "Try again, or raise idle_timeout_s in [providers.{name}] if it is just slow"
                ),
            ),
            Self::Cut(cause) => (
                Kind::Transient,
                format!("The reply of {who} was cut off before its end ({cause})"),
                again.into(),
            ),
            Self::Unexpected(body) => (
                Kind::Setup,
                format!(
                    "{address} did not answer in the {} dialect: {}",
                    model.map_or(provider.dialect_name, |id| provider.info(id).dialect).id(),
                    quote(body, provider)
                ),
                check,
            ),
            Self::TooLarge => {
                (Kind::Rejected, format!("{who} sent more than any reply holds"), check)
            }
            Self::Empty => (Kind::Transient, format!("{who} sent an empty reply"), again.into()),
        };
        ProviderError { kind, message: format!("{}. {next_step}.", cause.trim_end_matches('.')) }
    }
}

/// The kind of a server's error, what happened, and the next step.
fn classify(
    status: Option<u16>,
    retry_after: Option<u64>,
    body: &str,
    provider: &Provider,
) -> (Kind, &'static str, String) {
    let body = body.to_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign));
    if status == Some(402) || shows(SPENT_QUOTA_SIGNS) {
        let next_step = "Check your plan and billing with the provider, or choose another model";
        return (Kind::Rejected, "has no quota left", next_step.into());
    }
    // Before overflow, because some rate limits speak of too many tokens.
    if status == Some(429) || shows(THROTTLING_SIGNS) {
        let wait = retry_after.map_or("a moment".into(), |seconds| format!("{seconds} s"));
        let next_step = format!("Wait {wait} and try again, or choose another model");
        return (Kind::Transient, "has hit a rate limit", next_step);
    }
    if status == Some(413) || shows(OVERFLOW_SIGNS) {
        let next_step = "Start a new session, or choose a model with a larger window";
        return (
            Kind::Overflow,
            "cannot fit the conversation in its context window",
            next_step.into(),
        );
    }
    match status {
        Some(401 | 403) => (Kind::Credentials, "refused the credentials", replace_key(provider)),
        Some(404 | 405) => {
            let address = provider.http.address();
            let next_step =
                format!("Check the model's name, and that base_url ({address}) is right");
            (Kind::Setup, "was not found", next_step)
        }
        None | Some(408 | 409 | 500..) => {
            (Kind::Transient, "failed", "Try again in a moment, or choose another model".into())
        }
        Some(_) => {
            let next_step = "Choose another model or the default effort, or start a new session";
            (Kind::Rejected, "refused the request", next_step.into())
        }
    }
}

fn replace_key(provider: &Provider) -> String {
    match &provider.key_variable {
        Some(variable) => format!("Put a valid API key in {variable} and restart Cowrite"),
        None => format!(
            "Set api_key_env in [providers.{}] to a variable that holds its API key",
            provider.name
        ),
    }
}

/// The gist of what a server said, on one short line.
fn quote(body: &str, provider: &Provider) -> String {
    const LONGEST: usize = 400;
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/error", "/message", "/detail"];
    let said = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body).trim();
    let said = provider.key.as_ref().map_or_else(|| said.to_owned(), |key| key.redact(said));
    let gist = if said.is_empty() {
        "no details".to_owned()
    } else if said.starts_with('<') {
        let title = said.split_once("<title>").and_then(|(_, rest)| rest.split_once('<'));
        title.map_or("an HTML page".into(), |(title, _)| format!("an HTML page titled \"{title}\""))
    } else {
        said
    };
    let line = gist.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut short: String = line.chars().filter(|c| !c.is_control()).take(LONGEST).collect();
    if line.chars().count() > LONGEST {
        short.push('…');
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explain(status: u16, body: &str) -> ProviderError {
        let provider = Provider::new("groq", &Default::default(), &|_| Some("sk-123456".into()));
        Fault::Status { status, retry_after: None, body: body.into() }
            .explain(&provider.unwrap(), Some("m"))
    }

    #[test]
    fn errors_are_classified() {
        for (status, body, kind) in [
            (400, r#"{"error":{"type":"exceed_context_size_error"}}"#, Kind::Overflow),
            (400, "Prompt is too long: 9 > 8", Kind::Overflow),
            (413, "", Kind::Overflow),
            (429, "reduce the length of the messages", Kind::Transient),
            (429, r#"{"error":{"code":"insufficient_quota"}}"#, Kind::Rejected),
            (400, "bad field", Kind::Rejected),
            (529, "Overloaded", Kind::Transient),
        ] {
            assert_eq!(explain(status, body).kind, kind, "{body}");
        }
    }

    #[test]
    fn an_echoed_key_is_removed() {
        assert_eq!(
            explain(401, r#"{"error":{"message":"Bad key sk-123456."}}"#).message,
            "`groq/m` refused the credentials (HTTP 401): Bad key [key]. \
             Put a valid API key in GROQ_API_KEY and restart Cowrite."
        );
    }
}
