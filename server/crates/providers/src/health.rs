//! What this process has learnt of each provider's pauses and quotas.
//!
//! It is the process's, not a session's: sessions spend the same allowance, and each builds its
//! providers anew whenever it reads the settings.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

use crate::provider::Provider;
use crate::quota::{self, Absence, Limit, Quota};

/// How long a model is left alone if its provider names no time.
const USUAL_ABSENCE: Duration = Duration::from_secs(5 * 60);
/// The user may buy more, or change the key, long before a distant reset.
const LONGEST_ABSENCE: Duration = Duration::from_secs(60 * 60);

/// By the provider's name and address.
static KNOWN: Mutex<BTreeMap<(String, String), Health>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Default)]
pub(crate) struct Health(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    paused_until: Timestamp,
    /// By model, since a provider's other models often have quota left.
    quotas: BTreeMap<String, Quota>,
}

impl Health {
    pub(crate) fn of(provider: &Provider) -> Self {
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((provider.name.clone(), provider.http.address())).or_default().clone()
    }

    /// Holds back every session's next request.
    pub(crate) fn pause(&self, wait: Duration) {
        let mut state = self.state();
        state.paused_until = state.paused_until.max(quota::after(wait));
    }

    pub(crate) fn pause_left(&self) -> Duration {
        quota::between(Timestamp::now(), self.state().paused_until)
    }

    pub(crate) fn quota(&self, model: &str) -> Quota {
        let mut quota = self.state().quotas.get(model).cloned().unwrap_or_default();
        quota.absence.take_if(|absence| absence.until <= Timestamp::now());
        quota
    }

    /// The model has taken a request.
    pub(crate) fn note_answer(&self, model: &str, limits: Vec<Limit>) {
        self.state().quotas.insert(model.to_owned(), Quota { limits, absence: None });
    }

    pub(crate) fn note_absence(&self, model: &str, cause: String, reset: Option<Duration>) {
        let until = quota::after(reset.unwrap_or(USUAL_ABSENCE).min(LONGEST_ABSENCE));
        let absence = Absence { cause, resets_at: reset.map(quota::after), until };
        self.state().quotas.entry(model.to_owned()).or_default().absence = Some(absence);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
