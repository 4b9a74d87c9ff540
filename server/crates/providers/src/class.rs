//! Sorts a server's errors by what can be done about them.
//!
//! Vendors disagree on statuses, and an error within a stream has none, so the words count too.

use crate::quota::error_object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Credentials,
    SpentQuota,
    Throttled,
    Overflow,
    NotFound,
    Outage,
    Refused,
}

const KEY_SIGNS: &[&str] = &[
    "authentication_error",
    "permission_error",
    "invalid_api_key",
    "api_key_invalid",
    "api key not valid",
    "incorrect api key",
    "unauthenticated",
];
const THROTTLING_SIGNS: &[&str] =
    &["rate limit", "rate_limit", "too many requests", "throttl", "resource_exhausted"];
/// Not "exceeded your current quota", which Gemini also says of a limit per minute.
const SPENT_QUOTA_SIGNS: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "exceeded_current_quota",
    "usage_limit",
    "usage limit",
    "spending limit",
    "per day",
    "per-day",
    "perday",
    "daily limit",
    "daily quota",
    "monthly limit",
    "monthly quota",
];
/// GLM's, for an empty balance and for spent plans.
const SPENT_QUOTA_CODES: &[&str] = &["1113", "1308", "1310"];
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
    "loaded with context length",
    "context size has been exceeded",
    "longer than the maximum model length",
    "prompt exceeds max length",
    "too many tokens:",
    "contextwindowexceedederror",
];
const REFUSAL_SIGNS: &[&str] =
    &["invalid_request", "invalid_prompt", "invalid_argument", "validationexception"];

impl Class {
    /// `status` is `None` for an error that follows a 200.
    pub(crate) fn of(status: Option<u16>, body: &str) -> Self {
        let code = error_object(body)["code"].to_string();
        let code = code.trim_matches('"');
        let status = status.or(code.parse().ok().filter(|code| (400..600).contains(code)));
        let body = body.to_lowercase();
        let shows = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign));
        match status {
            Some(401) => Self::Credentials,
            Some(402) => Self::SpentQuota,
            _ if shows(SPENT_QUOTA_SIGNS) || SPENT_QUOTA_CODES.contains(&code) => Self::SpentQuota,
            Some(403) => Self::Credentials,
            // More tokens than a whole minute allows: no wait helps, but a shorter history does.
            _ if shows(&["request too large for"]) => Self::Overflow,
            // Before overflow, because some rate limits speak of too many tokens.
            Some(429) => Self::Throttled,
            _ if shows(THROTTLING_SIGNS) => Self::Throttled,
            Some(413) => Self::Overflow,
            _ if shows(OVERFLOW_SIGNS) => Self::Overflow,
            _ if shows(KEY_SIGNS) => Self::Credentials,
            Some(404 | 405) => Self::NotFound,
            None if shows(REFUSAL_SIGNS) => Self::Refused,
            None | Some(408 | 409 | 424 | 500..) => Self::Outage,
            Some(_) => Self::Refused,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_classified() {
        let gemini = |id| {
            format!(
                r#"{{"error":{{"message":"You exceeded your current quota","quotaId":"{id}"}}}}"#
            )
        };
        let (minute, day) = (gemini("RequestsPerMinute"), gemini("RequestsPerDayPerProject"));
        for (status, body, class) in [
            (400, r#"{"error":{"type":"exceed_context_size_error"}}"#, Class::Overflow),
            (400, "Prompt is too long: 9 > 8", Class::Overflow),
            (413, "", Class::Overflow),
            (429, "Request too large for gpt on tokens per min", Class::Overflow),
            (429, "reduce the length of the messages", Class::Throttled),
            (429, &minute, Class::Throttled),
            (429, &day, Class::SpentQuota),
            (429, r#"{"error":{"code":"insufficient_quota"}}"#, Class::SpentQuota),
            (429, r#"{"error":{"code":"1308"}}"#, Class::SpentQuota),
            (429, "subscription_sharing_usage_limit_exceeded", Class::SpentQuota),
            (400, "Your credit balance is too low", Class::SpentQuota),
            (400, "API key not valid", Class::Credentials),
            (401, "too many requests with a wrong key", Class::Credentials),
            (400, "bad field", Class::Refused),
            (529, "Overloaded", Class::Outage),
            (200, r#"{"error":{"type":"overloaded_error"}}"#, Class::Outage),
            (200, r#"{"error":{"code":401}}"#, Class::Credentials),
            (200, r#"{"error":{"type":"invalid_request_error"}}"#, Class::Refused),
        ] {
            assert_eq!(Class::of(Some(status).filter(|_| status != 200), body), class, "{body}");
        }
    }
}
