//! What a session has used and spent, folded from its events.

use std::collections::BTreeMap;

use cowrite_providers::Usage;

use crate::event::Event;

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    pub(crate) by_model: BTreeMap<String, Account>,
}

#[derive(Clone, Default)]
pub(crate) struct Account {
    pub(crate) requests: u64,
    pub(crate) tokens: Usage,
    /// In US dollars. None for a model whose price is unknown.
    pub(crate) cost: Option<f64>,
}

impl Ledger {
    pub(crate) fn apply(&mut self, event: &Event) {
        let (Event::Usage { model, tokens, cost, .. } | Event::Spent { model, tokens, cost, .. }) =
            event
        else {
            return;
        };
        let account = self.by_model.entry(model.clone()).or_default();
        account.requests += 1;
        account.tokens += *tokens;
        account.cost = sum([account.cost, *cost]);
    }

    pub(crate) fn unpriced_requests(&self) -> u64 {
        let unpriced = self.by_model.values().filter(|account| account.cost.is_none());
        unpriced.map(|account| account.requests).sum()
    }

    /// None if no model that was used has a price.
    pub(crate) fn cost(&self) -> Option<f64> {
        sum(self.by_model.values().map(|account| account.cost))
    }
}

pub(crate) fn sum(costs: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    costs.into_iter().flatten().reduce(|one, other| one + other)
}
