//! What a provider says of its limits, in headers and in the bodies of errors.
//!
//! Times are the wall clock's, which goes on while a laptop sleeps.

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use serde_json::Value;

/// What this process knows of one model's allowance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quota {
    /// As of the model's last reply.
    pub limits: Vec<Limit>,
    pub absence: Option<Absence>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    /// What is counted, in the provider's words, such as `input tokens`.
    pub name: String,
    pub remaining: u64,
    pub total: Option<u64>,
    pub resets_at: Option<Timestamp>,
}

/// Why a model is not expected to answer for now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Absence {
    /// Whole sentences, with the reset time left out.
    pub cause: String,
    pub resets_at: Option<Timestamp>,
    /// When it is next worth asking.
    pub(crate) until: Timestamp,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
        write!(f, "{}{total} {} left", self.remaining, self.name)?;
        match self.resets_at {
            Some(reset) if reset > Timestamp::now() => write!(f, ", resets {}", when(reset)),
            Some(_) => write!(f, ", since reset"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.resets_at {
            Some(reset) => write!(f, "{} It resets {}.", self.cause, when(reset)),
            None => f.write_str(&self.cause),
        }
    }
}

/// A server's advice on repeating a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RetryAfter {
    Never,
    /// Worth repeating, whatever the status.
    Backoff,
    Wait(Duration),
}

impl RetryAfter {
    pub(crate) fn read(status: u16, headers: &HeaderMap, now: Timestamp) -> Option<Self> {
        let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
        let in_milliseconds = || seconds(header("retry-after-ms")?.parse::<f64>().ok()? / 1e3);
        let standard = || Some(between(now, moment(header("retry-after")?, now)?));
        let refill = || {
            let spent = limits(headers, now).into_iter().filter(|limit| limit.remaining == 0);
            let reset = spent.filter_map(|limit| limit.resets_at).max().filter(|_| status == 429);
            Some(between(now, reset?))
        };
        match (header("x-should-retry"), in_milliseconds().or_else(standard).or_else(refill)) {
            (Some("false"), _) => Some(Self::Never),
            (_, Some(wait)) => Some(Self::Wait(wait)),
            (Some("true"), None) => Some(Self::Backoff),
            _ => None,
        }
    }
}

/// Reads `x-ratelimit-remaining[-NAME]` and `anthropic-ratelimit-NAME-remaining`, with their kin.
pub(crate) fn limits(headers: &HeaderMap, now: Timestamp) -> Vec<Limit> {
    let read = |header: &str| {
        let name = (header.strip_prefix("x-ratelimit-remaining"))
            .or_else(|| header.strip_prefix("anthropic-ratelimit-")?.strip_suffix("-remaining"))?;
        let name = name.trim_matches('-').replace('-', " ");
        let field = |field| headers.get(header.replace("remaining", field))?.to_str().ok();
        Some(Limit {
            name: if name.is_empty() { "requests".into() } else { name },
            remaining: field("remaining")?.parse().ok()?,
            total: field("limit").and_then(|total| total.parse().ok()),
            resets_at: field("reset").and_then(|reset| moment(reset, now)),
        })
    };
    headers.keys().filter_map(|header| read(header.as_str())).collect()
}

/// When an error's body says that the allowance returns.
pub(crate) fn reset_in_body(body: &str, now: Timestamp) -> Option<Duration> {
    let error = error_object(body);
    let fields = ["/resets_at", "/resets_in_seconds", "/metadata/headers/X-RateLimit-Reset"];
    let reset = fields.iter().find_map(|field| match error.pointer(field)? {
        Value::String(text) => moment(text, now),
        other => moment(&other.to_string(), now),
    });
    Some(between(now, reset?))
}

/// The short delay that an error's body asks for. Gemini gives one even for a daily quota.
pub(crate) fn delay_in_body(body: &str) -> Option<Duration> {
    let error = error_object(body);
    let mut details = error["details"].as_array().into_iter().flatten();
    details.find_map(|detail| duration(detail["retryDelay"].as_str()?)).or_else(|| {
        let mut words = body.split_once("try again in ")?.1.split([' ', '"', ',']);
        duration(words.next()?.trim_end_matches('.'))
    })
}

/// The part of a body that describes the error, wherever its vendor puts it.
pub(crate) fn error_object(body: &str) -> Value {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error", "/0/error", "/response/error"];
    let inner = places.iter().find_map(|place| json.pointer(place).filter(|at| !at.is_null()));
    inner.unwrap_or(&json).clone()
}

/// Reads a date, a Unix time in seconds or milliseconds, or a time from now.
fn moment(text: &str, now: Timestamp) -> Option<Timestamp> {
    let from_now = |wait: Duration| now.checked_add(wait).ok();
    match text.parse::<f64>() {
        Ok(number) if number >= 1e12 => Timestamp::from_millisecond(number as i64).ok(),
        Ok(number) if number >= 1e9 => Timestamp::from_second(number as i64).ok(),
        Ok(number) => from_now(seconds(number)?),
        Err(_) => (text.parse().ok())
            .or_else(|| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok())
            .or_else(|| from_now(duration(text)?)),
    }
}

/// Reads the likes of `6m0s`, `1.5s` and `20ms`.
fn duration(text: &str) -> Option<Duration> {
    text.parse::<SignedDuration>().ok()?.try_into().ok()
}

fn seconds(number: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number).ok()
}

/// Zero if `later` has passed.
pub(crate) fn between(now: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(now).try_into().unwrap_or_default()
}

pub(crate) fn after(wait: Duration) -> Timestamp {
    Timestamp::now().checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// Such as `in 2 h 5 min (25 Dec 14:00 CET)`, in local time.
pub(crate) fn when(moment: Timestamp) -> String {
    let wait = between(Timestamp::now(), moment);
    if wait < Duration::from_secs(60) {
        return format!("in {}", span(wait));
    }
    let local = moment.to_zoned(jiff::tz::TimeZone::system());
    format!("in {} ({})", span(wait), local.strftime("%-d %b %H:%M %Z"))
}

pub(crate) fn span(wait: Duration) -> String {
    let seconds = wait.as_secs_f64().round().max(1.0) as u64;
    match seconds.saturating_add(30) / 60 {
        _ if seconds < 120 => format!("{seconds} s"),
        minutes @ ..60 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h {} min", minutes / 60, minutes % 60),
        minutes => format!("{} days", minutes / 1440),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn headers(text: &str) -> HeaderMap {
        let pairs = text.split("; ").filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn advice_is_read_from_headers() {
        let wait = |milliseconds| Some(RetryAfter::Wait(Duration::from_millis(milliseconds)));
        for (text, expected) in [
            ("retry-after=7", wait(7000)),
            ("retry-after=Fri, 15 Jan 2027 08:00:30 GMT", wait(30_000)),
            ("retry-after=Fri, 15 Jan 2027 07:00:00 GMT", wait(0)),
            ("retry-after=7; retry-after-ms=250", wait(250)),
            ("retry-after=7; x-should-retry=false", Some(RetryAfter::Never)),
            ("x-should-retry=true", Some(RetryAfter::Backoff)),
            ("x-ratelimit-remaining-tokens=0; x-ratelimit-reset-tokens=1m2.5s", wait(62_500)),
            ("x-ratelimit-remaining-tokens=9; x-ratelimit-reset-tokens=20ms", None),
            ("x-ratelimit-remaining=0; x-ratelimit-reset=1800000009000", wait(9000)),
            ("retry-after=-1", None),
            ("retry-after=NaN", None),
            ("retry-after=1e300", None),
            ("retry-after=soon", None),
        ] {
            assert_eq!(RetryAfter::read(429, &headers(text), NOW), expected, "{text}");
        }
    }

    #[test]
    fn anthropic_names_its_limits_the_other_way_round() {
        let text = "anthropic-ratelimit-input-tokens-remaining=5; \
                    anthropic-ratelimit-input-tokens-limit=9; \
                    anthropic-ratelimit-input-tokens-reset=2027-01-15T08:00:00Z";
        let name = "input tokens".to_owned();
        let expected = Limit { name, remaining: 5, total: Some(9), resets_at: Some(NOW) };
        assert_eq!(limits(&headers(text), NOW), [expected]);
    }

    #[test]
    fn times_are_read_from_bodies() {
        for (body, milliseconds) in [
            (r#"[{"error":{"details":[{},{"retryDelay":"38s"}]}}]"#, 38_000),
            (r#"{"error":{"message":"Please try again in 1.5s. Visit"}}"#, 1500),
            (r#"{"error":{"message":"Please try again in 20ms."}}"#, 20),
            (r#"{"error":{"resets_at":1800000060}}"#, 60_000),
            (r#"{"error":{"resets_at":null,"resets_in_seconds":5}}"#, 5000),
        ] {
            let found = reset_in_body(body, NOW).or_else(|| delay_in_body(body));
            assert_eq!(found, Some(Duration::from_millis(milliseconds)), "{body}");
        }
    }
}
