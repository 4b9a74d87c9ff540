//! One provider: the user's settings laid over the built-in data of the same name.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cowrite_config::{DialectName, ProviderSettings, Secret};

use crate::builtin::{Builtin, Flavor};
use crate::dialect::{self, Dialect, ListedModel};
use crate::fault::Fault;
use crate::http::Http;
use crate::network::Network;
use crate::{ModelInfo, address, aws, catalogue};

/// A model on a CPU can read a long prompt for minutes before its first token.
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const LIST_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Provider {
    pub(crate) name: String,
    pub(crate) dialect_name: DialectName,
    pub(crate) flavor: Flavor,
    pub(crate) key_variable: Option<String>,
    pub(crate) key: Option<Secret>,
    pub(crate) settings: ProviderSettings,
    pub(crate) http: Http,
    pub(crate) aws: Option<aws::Signer>,
    pub(crate) builtin: Option<&'static Builtin>,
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
        let builtin = Builtin::named(name);
        let aws = aws::Signer::new(builtin, settings, variable);
        let mut settings = settings.clone();
        address::complete(&mut settings, variable);
        let base_url =
            settings.base_url.clone().or_else(|| address::of(builtin?, &settings, variable))?;
        let usual = builtin.map_or(&[][..], |builtin| builtin.key_variables);
        let is_set = |name: &&&str| address::first_set(&[**name], variable).is_some();
        let key_variable = (settings.api_key_env.clone())
            .or_else(|| usual.iter().find(is_set).or(usual.first()).map(|&name| name.into()));
        let listed = |id: &String| ListedModel { id: id.clone(), ..ListedModel::default() };
        let mut models: Vec<_> = settings.models.iter().map(listed).collect();
        if models.is_empty() {
            models.extend(catalogue::models(name).map(|model| listed(&model.id)));
        }
        let idle_timeout =
            settings.idle_timeout_s.map(|seconds| Duration::from_secs(seconds.get()));
        Some(Self {
            name: name.to_owned(),
            dialect_name: (settings.dialect.or(builtin.map(|builtin| builtin.dialect)))
                .unwrap_or(DialectName::OpenaiChat),
            flavor: builtin.map(|builtin| builtin.flavor).unwrap_or_default(),
            key: key_variable.as_deref().and_then(variable).and_then(|key| Secret::new(&key)),
            key_variable,
            http: Http::new(
                base_url,
                idle_timeout.unwrap_or(DEFAULT_IDLE_TIMEOUT),
                Network::new(&settings, variable),
            ),
            settings,
            builtin,
            aws,
            listing: Mutex::new(Ok(models)),
        })
    }

    pub(crate) fn dialect(&self) -> &'static dyn Dialect {
        dialect::named(self.dialect_name)
    }

    pub(crate) fn lacks_key(&self) -> bool {
        (self.key_variable.is_some() || self.flavor == Flavor::ChatGpt)
            && self.key.is_none()
            && !self.aws.as_ref().is_some_and(|aws| aws.is_configured)
    }

    pub(crate) fn models(&self) -> Vec<String> {
        self.listing().iter().flatten().map(|model| model.id.clone()).collect()
    }

    pub(crate) fn listing_fault(&self) -> Option<Fault> {
        self.listing().as_ref().err().cloned()
    }

    pub(crate) fn info(&self, id: &str) -> ModelInfo {
        let mut info = (catalogue::models(&self.name).find(|model| model.id == id))
            .unwrap_or_else(|| ModelInfo::assumed(id, self.dialect_name));
        if let Some(listed) = self.listing().iter().flatten().find(|model| model.id == id) {
            info.learn(listed);
        }
        info.obey(&self.settings);
        info
    }

    pub(crate) fn is_local(&self) -> bool {
        self.builtin.is_some_and(Builtin::is_local)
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
        let body = self.send(dialect.list_call(self), self.dialect_name).await?.read_all().await?;
        (serde_json::from_str(&body).ok().and_then(|list| dialect.read_list(&list)))
            .ok_or(Fault::Unexpected(body))
    }

    fn listing(&self) -> MutexGuard<'_, Result<Vec<ListedModel>, Fault>> {
        self.listing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
