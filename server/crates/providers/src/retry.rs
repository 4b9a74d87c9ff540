//! Repeats a request that may yet succeed, and tells the user of each wait.
//!
//! A failed attempt leaves nothing behind but the text that it reported: its tool calls never
//! leave the draft. Dropping the future ends a wait.

use std::time::Duration;

use cowrite_config::RetrySettings;

use crate::draft::OnDelta;
use crate::fault::{Diagnosis, Fault};
use crate::health::Health;
use crate::quota::{RetryAfter, span};
use crate::remote::RemoteModel;
use crate::{Completion, Delta, ProviderError, ProviderErrorKind as Kind, Request};

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// Nobody watches a longer wait, so it is reported instead.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub(crate) async fn complete(
    model: &RemoteModel,
    request: Request<'_>,
    on_delta: OnDelta<'_>,
) -> Result<Completion, ProviderError> {
    let (health, settings) = (Health::of(&model.provider), &model.retry);
    let mut attempt = 1;
    loop {
        sit_out_pause(model, &health, on_delta).await;
        let fault = match model.exchange(request, on_delta).await {
            Ok(completion) => return Ok(completion),
            Err(fault) => fault,
        };
        let diagnosis = fault.diagnose(&model.provider, Some(&model.id));
        tracing::warn!(kind = ?diagnosis.kind, attempt, "{}", diagnosis.cause);
        if model.gives_up_images(request, &fault) {
            on_delta(Delta::Retry(&format!(
                "{} Going on without the images so far.",
                diagnosis.cause
            )));
            continue;
        }

        let delay = delay(&fault, &diagnosis, attempt, settings);
        let wait = delay.filter(|_| attempt < settings.attempts);
        // A time that the server named holds even for a request that now gives up.
        let shared = delay.and(diagnosis.wait).or(wait.filter(|_| fault.is_congestion()));
        if let Some(pause) = shared {
            health.pause(pause);
        }
        let Some(wait) = wait else {
            if matches!(diagnosis.kind, Kind::Quota | Kind::Transient) {
                health.note_absence(&model.id, diagnosis.cause.clone(), diagnosis.wait);
            }
            return Err(diagnosis.into());
        };
        attempt += 1;
        on_delta(Delta::Retry(&format!(
            "{} Retrying in {} (attempt {attempt} of {}).",
            diagnosis.cause,
            span(wait),
            settings.attempts
        )));
        tokio::time::sleep(wait).await;
    }
}

/// Waits for as long as an answer to any session said to.
async fn sit_out_pause(model: &RemoteModel, health: &Health, on_delta: OnDelta<'_>) {
    loop {
        let left = health.pause_left();
        if left.is_zero() {
            return;
        }
        if left >= Duration::from_secs(1) {
            let name = &model.provider.name;
            on_delta(Delta::Retry(&format!("`{name}` asked for a pause. Waiting {}.", span(left))));
        }
        tokio::time::sleep(left + spread(left)).await;
    }
}

/// How long to wait after this many attempts. `None` if another would be in vain.
fn delay(
    fault: &Fault,
    diagnosis: &Diagnosis,
    attempts: u32,
    settings: &RetrySettings,
) -> Option<Duration> {
    let is_worth_it = match (diagnosis.kind, fault.advice()) {
        (Kind::Credentials | Kind::Quota | Kind::Overflow, _) => false,
        (_, Some(RetryAfter::Never)) => false,
        (_, Some(RetryAfter::Backoff)) => true,
        (kind, _) => kind == Kind::Transient,
    };
    match diagnosis.wait.filter(|wait| !wait.is_zero()) {
        _ if !is_worth_it => None,
        Some(wait) => (wait <= LONGEST_WAIT).then(|| wait + spread(wait)),
        None => Some(backoff(Duration::from_millis(settings.first_delay_ms), attempts)),
    }
}

fn backoff(first: Duration, attempts: u32) -> Duration {
    let doubled = first.saturating_mul(2_u32.saturating_pow(attempts - 1));
    doubled.min(LONGEST_BACKOFF).mul_f64(1.0 - fastrand::f64() / 4.0)
}

/// Keeps those who were told the same time from all returning at once.
fn spread(wait: Duration) -> Duration {
    (wait / 10).min(Duration::from_secs(1)).mul_f64(fastrand::f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_with_jitter_up_to_a_ceiling() {
        fastrand::seed(1);
        for (attempts, most) in [(1, 500), (2, 1000), (5, 8000), (7, 30_000), (u32::MAX, 30_000)] {
            let draw = |_| backoff(Duration::from_millis(500), attempts).as_millis();
            let waits: Vec<_> = (0..50).map(draw).collect();
            assert!(waits.iter().all(|wait| (most * 3 / 4..=most).contains(wait)), "{waits:?}");
            assert!(waits.iter().any(|wait| *wait != waits[0]));
        }
    }
}
