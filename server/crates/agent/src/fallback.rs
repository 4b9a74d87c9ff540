//! Who answers when the chosen model cannot: the `fallback` list, in order.
//!
//! The session's choice never changes, so the chosen model is back as soon as its absence ends.

use std::sync::Arc;

use cowrite_providers::{Completion, Model, Models, ProviderError, ProviderErrorKind, Request};
use cowrite_telemetry::Scope;

use crate::narrator::Narrator;
use crate::observed;

type Opened = Result<Arc<dyn Model>, ProviderError>;

pub(crate) struct Lineup {
    pub(crate) chosen: Arc<dyn Model>,
    /// Each entry of `fallback` but the chosen model, or why it cannot be used.
    pub(crate) others: Vec<(String, Opened)>,
    scope: Option<Scope>,
}

/// The substitution that the user was last told of, so that each change is told once.
#[derive(PartialEq, Eq)]
pub(crate) struct StandIn {
    chosen: String,
    answering: String,
}

impl Lineup {
    pub(crate) fn new(
        chosen: Arc<dyn Model>,
        fallback: &[String],
        models: &dyn Models,
        scope: Option<Scope>,
    ) -> Self {
        let (chosen_id, mut others) = (chosen.id(), Vec::new());
        for (index, id) in fallback.iter().enumerate() {
            if *id != chosen_id && !fallback[..index].contains(id) {
                others.push((id.clone(), models.open(Some(id))));
            }
        }
        Self { chosen, others, scope }
    }

    /// The model that the next request goes to.
    pub(crate) fn first(&self) -> Arc<dyn Model> {
        self.order()[0].clone()
    }

    /// An absent model comes last rather than never, since it may be back early.
    fn order(&self) -> Vec<&Arc<dyn Model>> {
        let usable = self.others.iter().filter_map(|(_, model)| model.as_ref().ok());
        let mut order: Vec<_> = [&self.chosen].into_iter().chain(usable).collect();
        order.sort_by_cached_key(|model| model.quota().absence.is_some());
        order
    }

    /// Gives the model that answered, or the error of the last one asked.
    pub(crate) async fn complete(
        &self,
        request: Request<'_>,
        stand_in: &mut Option<StandIn>,
        narrator: &mut Narrator<'_>,
    ) -> Result<(Arc<dyn Model>, Completion), ProviderError> {
        let mut order = self.order();
        // The user may have chosen another model since.
        stand_in.take_if(|told| told.chosen != self.chosen.id());
        let mut failure = None;
        loop {
            let model = order.remove(0);
            let (id, is_chosen) = (model.id(), Arc::ptr_eq(model, &self.chosen));
            let is_back = is_chosen && stand_in.is_some();
            narrator.set_preface(is_back.then(|| format!("Back on `{id}`.")));
            let next = StandIn { chosen: self.chosen.id(), answering: id.clone() };
            let is_news = !is_chosen && stand_in.as_ref() != Some(&next);
            if is_news {
                let absence = || Some(self.chosen.quota().absence?.to_string());
                let why = failure.or_else(absence).unwrap_or_default();
                narrator.notice(format!("{why} Falling back to `{id}`.").trim_start());
                *stand_in = Some(next);
            } else if let Some(why) = failure.filter(|_| is_chosen) {
                narrator.notice(&format!("{why} Trying `{id}` again."));
            }

            let observed = self.scope.as_ref().map(|scope| scope.request(&id));
            let outcome = model.complete(request, &mut |delta| narrator.hear(delta)).await;
            if let Some(request) = observed {
                observed::end_request(*request, &outcome);
            }
            let error = match outcome {
                Ok(completion) => {
                    narrator.finish();
                    stand_in.take_if(|_| is_chosen);
                    return Ok((model.clone(), completion));
                }
                Err(error) => error,
            };
            let is_absent =
                matches!(error.kind, ProviderErrorKind::Quota | ProviderErrorKind::Transient);
            // One broken entry must not hide the rest of the list. An overflow is the turn's to mend.
            let moves_on = is_absent || (!is_chosen && error.kind != ProviderErrorKind::Overflow);
            if order.is_empty() || !moves_on {
                return Err(if moves_on { self.with_unusable(error) } else { error });
            }
            let absence = model.quota().absence.filter(|_| is_absent);
            failure = Some(absence.map_or(error.message, |absence| absence.to_string()));
            narrator.restart();
        }
    }

    fn with_unusable(&self, mut error: ProviderError) -> ProviderError {
        for (id, model) in &self.others {
            if let Err(why) = model {
                error.message += &format!(" The fallback `{id}` cannot be used: {why}");
            }
        }
        error
    }
}
