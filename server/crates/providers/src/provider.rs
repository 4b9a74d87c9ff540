//! One provider: the user's settings laid over the built-in data of the same name.

use std::num::NonZeroU64;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cowrite_config::{DialectName, ProviderSettings, Secret};
use reqwest::Url;

use crate::builtin::{BUILTIN, Flavor};
use crate::dialect::{self, Dialect, ListedModel};
use crate::fault::Fault;
use crate::http::Http;

/// A model on a CPU can read a long prompt for minutes before its first token.
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const LIST_TIMEOUT: Duration = Duration::from_secs(5);
const ASSUMED_CONTEXT_WINDOW: u64 = 128_000;

pub(crate) struct Provider {
    pub(crate) name: String,
    pub(crate) dialect_name: DialectName,
    pub(crate) flavor: Flavor,
    pub(crate) key_variable: Option<String>,
    pub(crate) key: Option<Secret>,
    pub(crate) max_output_tokens: Option<u64>,
    pub(crate) http: Http,
    context_window: Option<u64>,
    /// Empty until the server has been asked; the fault if asking failed.
    listing: Mutex<Result<Vec<ListedModel>, Fault>>,
}

impl Provider {
    /// `None` if nothing says where the provider is.
    pub(crate) fn new(
        name: &str,
        settings: &ProviderSettings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        let builtin = BUILTIN.iter().find(|builtin| builtin.name == name);
        let base_url = settings.base_url.clone().or_else(|| Url::parse(builtin?.base_url).ok())?;
        let key_variable =
            settings.api_key_env.clone().or_else(|| Some(builtin?.key_variable.into()));
        let known = builtin.map_or(&[][..], |builtin| builtin.models);
        let listed = |id: &str| ListedModel {
            id: id.to_owned(),
            context_window: known.iter().find(|model| model.0 == id).map(|model| model.1),
        };
        let models = if settings.models.is_empty() {
            known.iter().map(|(id, _)| listed(id)).collect()
        } else {
            settings.models.iter().map(|id| listed(id)).collect()
        };
        let idle_timeout =
            settings.idle_timeout_s.map(|seconds| Duration::from_secs(seconds.get()));
        Some(Self {
            name: name.to_owned(),
            dialect_name: (settings.dialect.or(builtin.map(|builtin| builtin.dialect)))
                .unwrap_or(DialectName::OpenaiChat),
            flavor: builtin.map(|builtin| builtin.flavor).unwrap_or_default(),
            key: key_variable.as_deref().and_then(variable).and_then(|key| Secret::new(&key)),
            key_variable,
            max_output_tokens: settings.max_output_tokens.map(NonZeroU64::get),
            http: Http::new(base_url, idle_timeout.unwrap_or(DEFAULT_IDLE_TIMEOUT)),
            context_window: settings.context_window.map(NonZeroU64::get),
            listing: Mutex::new(Ok(models)),
        })
    }

    pub(crate) fn dialect(&self) -> &'static dyn Dialect {
        dialect::named(self.dialect_name)
    }

    pub(crate) fn lacks_key(&self) -> bool {
        self.key_variable.is_some() && self.key.is_none()
    }

    pub(crate) fn models(&self) -> Vec<String> {
        self.listing().iter().flatten().map(|model| model.id.clone()).collect()
    }

    pub(crate) fn listing_fault(&self) -> Option<Fault> {
        self.listing().as_ref().err().cloned()
    }

    pub(crate) fn context_window(&self, id: &str) -> u64 {
        let listed =
            || self.listing().iter().flatten().find(|model| model.id == id)?.context_window;
        self.context_window.or_else(listed).unwrap_or(ASSUMED_CONTEXT_WINDOW)
    }

    /// Asks the server for its models if none are known, and says whether it named any.
    pub(crate) async fn discover(&self) -> bool {
        if self.lacks_key() || !self.models().is_empty() {
            return false;
        }
        let listing = (tokio::time::timeout(LIST_TIMEOUT, self.fetch_models()).await)
            .unwrap_or(Err(Fault::Silent(LIST_TIMEOUT)));
        let found = listing.as_ref().is_ok_and(|models| !models.is_empty());
        // Two sessions can ask at once, and a late failure must not undo a success.
        if self.models().is_empty() {
            *self.listing() = listing;
        }
        found
    }

    async fn fetch_models(&self) -> Result<Vec<ListedModel>, Fault> {
        let dialect = self.dialect();
        let body = self.http.send(dialect.list_call(self)).await?.read_all().await?;
        (serde_json::from_str(&body).ok().and_then(|list| dialect.read_list(&list)))
            .ok_or(Fault::Unexpected(body))
    }

    fn listing(&self) -> MutexGuard<'_, Result<Vec<ListedModel>, Fault>> {
        self.listing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
