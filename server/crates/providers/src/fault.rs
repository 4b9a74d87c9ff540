//! What went wrong on the wire, and the words in which the user hears of it.
//!
//! A server's own words reach a message only through `quote`, which removes the key.

use std::time::Duration;

use cowrite_config::DialectName::{Anthropic, OpenaiChat, OpenaiResponses};
use cowrite_config::redact;
use jiff::Timestamp;

use crate::class::Class;
use crate::provider::Provider;
use crate::quota::{RetryAfter, after, delay_in_body, error_object, reset_in_body, when};
use crate::retry::LONGEST_WAIT;
use crate::{ProviderError, ProviderErrorKind as Kind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    MalformedKey,
    /// A whole sentence, with its next step.
    Credentials(String),
    /// A key of `[providers.NAME]` cannot be used.
    Setting {
        key: &'static str,
        problem: String,
    },
    Untrusted(String),
    ProxyRefused,
    Unreachable(String),
    Redirected(String),
    Status {
        status: u16,
        retry_after: Option<RetryAfter>,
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

/// A fault as the user hears of it, and as a retry judges it.
pub(crate) struct Diagnosis {
    pub(crate) kind: Kind,
    /// A whole sentence.
    pub(crate) cause: String,
    next_step: Option<String>,
    /// How long the server said that it would go on failing.
    pub(crate) wait: Option<Duration>,
}

impl From<Diagnosis> for ProviderError {
    fn from(Diagnosis { kind, cause, next_step, .. }: Diagnosis) -> Self {
        let next_step = next_step.map(|step| format!(" {step}.")).unwrap_or_default();
        Self { kind, message: cause + &next_step }
    }
}

impl Fault {
    /// `model` is `None` for a request that is about no one model.
    pub(crate) fn explain(&self, provider: &Provider, model: Option<&str>) -> ProviderError {
        self.diagnose(provider, model).into()
    }

    pub(crate) fn advice(&self) -> Option<RetryAfter> {
        match self {
            Self::Status { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    /// Whether another session's request would only add to the trouble.
    pub(crate) fn is_congestion(&self) -> bool {
        matches!(self, Self::Status { status: 429 | 503 | 529, .. })
    }

    fn wait(&self, class: Class, body: &str) -> Option<Duration> {
        match self.advice() {
            Some(RetryAfter::Wait(wait)) => Some(wait),
            _ => reset_in_body(body, Timestamp::now())
                .or_else(|| delay_in_body(body).filter(|_| class != Class::SpentQuota)),
        }
    }

    pub(crate) fn diagnose(&self, provider: &Provider, model: Option<&str>) -> Diagnosis {
        let (name, address) = (&provider.name, provider.http.address());
        let who = model.map_or_else(|| format!("`{name}`"), |model| format!("`{name}/{model}`"));
        let again = "Send /retry to try again, or choose another model";
        let check = format!("Check base_url and dialect in [providers.{name}]");
        let mut wait = None;
        let mut judge = |status: Option<u16>, body: &str| {
            let class = Class::of(status, body);
            wait = self.wait(class, body);
            let (kind, what, next_step) = crate::local_faults::describe(body, provider)
                .unwrap_or_else(|| describe(class, wait, provider));
            let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
            (kind, format!("{who} {what}{status}: {}", quote(body, provider)), next_step)
        };
        let (kind, cause, next_step) = match self {
            Self::Credentials(message) => {
                let cause = message.clone();
                return Diagnosis { kind: Kind::Credentials, cause, next_step: None, wait: None };
            }
            Self::Setting { key, problem } => (
                Kind::Setup,
                format!("Cannot use {key} in [providers.{name}]: {problem}"),
                "Correct that, then send /retry".into(),
            ),
            Self::Untrusted(cause) => (
                Kind::Setup,
                format!("Cannot trust `{name}` at {address}: {cause}"),
                format!(
                    "If a private authority issued its certificate, name that authority's PEM \
                     file as ca_file in [providers.{name}]"
                ),
            ),
            Self::ProxyRefused => (
                Kind::Setup,
                format!("The proxy for `{name}` wants a valid user name and password"),
                "Give them in its address, as in http://USER:PASSWORD@HOST:PORT".into(),
            ),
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
            Self::Status { status, body, .. } => judge(Some(*status), body),
            Self::Reported(body) => judge(None, body),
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
        let cause = format!("{}.", cause.trim_end_matches('.'));
        Diagnosis { kind, cause, next_step: Some(next_step), wait }
    }
}

/// The kind of a server's error, what happened, and the next step.
fn describe(
    class: Class,
    wait: Option<Duration>,
    provider: &Provider,
) -> (Kind, &'static str, String) {
    let is_long = wait.is_some_and(|wait| wait > LONGEST_WAIT);
    let later = wait.map_or("in a moment".into(), |wait| when(after(wait)));
    let again = format!("Send /retry {later}, or choose another model");
    match class {
        Class::Credentials => (Kind::Credentials, "refused the credentials", replace_key(provider)),
        Class::SpentQuota => {
            let next_step = match wait {
                Some(_) => format!("It resets {later}. Choose another model until then"),
                None => "Check your plan and billing, choose another model, or name \
                         a `fallback` in your settings"
                    .into(),
            };
            (Kind::Quota, "has no quota left", next_step)
        }
        Class::Throttled if is_long => describe(Class::SpentQuota, wait, provider),
        Class::Throttled => (Kind::Transient, "has hit a rate limit", again),
        Class::Outage => (Kind::Transient, "failed", again),
        Class::Overflow => (
            Kind::Overflow,
            "cannot fit the conversation in its context window",
            "Start a new session, or choose a model with a larger window".into(),
        ),
        Class::NotFound => {
            let address = provider.http.address();
            let is_unversioned =
                matches!(provider.dialect_name, OpenaiChat | OpenaiResponses | Anthropic)
                    && !provider.is_hosted()
                    && !address.contains("/v1");
            let hint = if is_unversioned { ": it usually ends in /v1" } else { "" };
            let next_step =
                format!("Check the model's name, and that base_url ({address}) is right{hint}");
            (Kind::Setup, "was not found", next_step)
        }
        Class::Refused => {
            let next_step = "Choose another model or the default effort, or start a new session";
            (Kind::Rejected, "refused the request", next_step.into())
        }
    }
}

fn replace_key(provider: &Provider) -> String {
    if provider.key.is_none() && provider.aws.as_ref().is_some_and(|aws| aws.may_sign) {
        return "Renew your AWS credentials, and check that they allow \
                bedrock:InvokeModelWithResponseStream for this model and region"
            .into();
    }
    match &provider.key_variable {
        _ if provider.key.is_none() && provider.is_signed_in => {
            format!("Run `cowrite auth login {}`", provider.name)
        }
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
    let json = error_object(body);
    let places = ["/message", "", "/detail", "/Message"];
    let said = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body).trim();
    let said = provider.key.as_ref().map_or_else(|| said.to_owned(), |key| key.redact(said));
    let said = redact::text(&said).into_owned();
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
    fn an_echoed_key_is_removed() {
        assert_eq!(
            explain(401, r#"{"error":{"message":"Bad key sk-123456."}}"#).message,
            "`groq/m` refused the credentials (HTTP 401): Bad key [key]. \
             Put a valid API key in GROQ_API_KEY and restart Cowrite."
        );
    }
}
