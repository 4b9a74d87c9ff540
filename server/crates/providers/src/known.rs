//! The models of one provider: the catalogue, the provider's list and the user's settings, merged.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::builtin::{Builtin, Flavor};
use crate::dialect::ListedModel;
use crate::fault::Fault;
use crate::provider::Provider;
use crate::{ModelInfo, catalogue, listing};

const LIST_TIMEOUT: Duration = Duration::from_secs(5);

impl Provider {
    /// Any id has an answer, since a model may be newer than every list.
    pub(crate) fn info(&self, id: &str) -> ModelInfo {
        let listing = self.listing.get();
        self.merge(self.bundled(id), listing.models.iter().find(|model| model.id == id))
    }

    /// What a picker offers, the default first.
    pub(crate) fn models(&self) -> Vec<ModelInfo> {
        if !self.settings.models.is_empty() {
            return self.settings.models.iter().map(|id| self.info(id)).collect();
        }
        let listing = self.listing.get();
        let listed: HashMap<_, _> = listing.models.iter().map(|model| (&model.id, model)).collect();
        // Lists leave out aliases that work, so they only add. But a plan's list is the whole plan.
        let is_whole = self.flavor == Flavor::ChatGpt && !listed.is_empty();
        let mut models: Vec<_> = catalogue::models(&self.name)
            .filter(|model| !is_whole || listed.contains_key(&model.id))
            .collect();
        let mut seen: HashSet<_> = models.iter().map(|model| model.id.clone()).collect();
        let others = (listing.models.iter().map(|model| &model.id))
            .filter(|id| listing::converses(id))
            .chain(self.settings.model.keys());
        models.extend(others.filter(|&id| seen.insert(id.clone())).map(|id| self.bundled(id)));

        let merged = models.into_iter().map(|model| {
            let listed = listed.get(&model.id).copied();
            self.merge(model, listed)
        });
        // Whoever installed a model, or wrote its table, expects to see it.
        let is_wanted = |id: &String| !self.is_hosted() || self.settings.model.contains_key(id);
        merged.filter(|model| model.tools || is_wanted(&model.id)).collect()
    }

    /// A server of the user's own may have loaded another model since its list was stored.
    pub(crate) fn default_model(&self) -> Option<String> {
        if let Some(id) = self.settings.models.first() {
            return Some(id.clone());
        }
        let is_current = self.is_hosted() || self.listing.get().is_live;
        let models = self.models();
        let first = models.iter().find(|model| model.tools).or(models.first());
        first.filter(|_| is_current).map(|model| model.id.clone())
    }

    /// Whether to ask for the list unbidden. A key that merely lies in the environment is not sent
    /// anywhere, unless there is no other way to learn the provider's models.
    pub(crate) fn wants_list(&self, has_been_used: bool) -> bool {
        let has_list = self.builtin.is_none_or(Builtin::has_list);
        if !has_list || self.lacks_key() || !self.settings.models.is_empty() {
            return false;
        }
        let is_bundled = catalogue::models(&self.name).next().is_some();
        !self.is_hosted()
            || self.settings.base_url.is_some()
            || ((has_been_used || !is_bundled) && self.listing.get().is_stale())
    }

    /// Asks for the list now, keeps it, and gives the ids in it.
    pub(crate) async fn refresh(&self) -> Result<Vec<String>, Fault> {
        let fetched = tokio::time::timeout(LIST_TIMEOUT, self.fetch_models()).await;
        let models = (fetched.unwrap_or(Err(Fault::Silent(LIST_TIMEOUT))))
            .inspect_err(|fault| self.listing.fail(fault.clone()))?;
        let ids = models.iter().map(|model| model.id.clone()).collect();
        self.listing.replace(models);
        Ok(ids)
    }

    fn bundled(&self, id: &str) -> ModelInfo {
        catalogue::describe(&self.name, id, self.dialect_name)
    }

    fn merge(&self, mut info: ModelInfo, listed: Option<&ListedModel>) -> ModelInfo {
        if let Some(listed) = listed {
            info.learn(listed);
        }
        if let Some(inspected) = self.inspections.get(&info.id) {
            info.learn(&inspected);
        }
        info.obey(&self.settings);
        info
    }
}
