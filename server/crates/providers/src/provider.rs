//! One provider: the user's settings laid over the built-in data of the same name.

use std::time::Duration;

use cowrite_auth::Credentials;
use cowrite_config::{DialectName, Dirs, ProviderSettings, Secret};

use crate::builtin::{Builtin, Flavor};
use crate::dialect::{self, Dialect, ListedModel};
use crate::fault::Fault;
use crate::http::Http;
use crate::inspection::Inspections;
use crate::listing::Listing;
use crate::network::Network;
use crate::recent::Recent;
use crate::refused_images::RefusedImages;
use crate::{address, aws};

/// A model on a CPU can read a long prompt for minutes before its first token.
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);

pub(crate) struct Provider {
    pub(crate) name: String,
    pub(crate) dialect_name: DialectName,
    pub(crate) flavor: Flavor,
    pub(crate) key_variable: Option<String>,
    pub(crate) key: Option<Secret>,
    pub(crate) settings: ProviderSettings,
    pub(crate) google: Option<crate::google::Credentials>,
    pub(crate) http: Http,
    pub(crate) aws: Option<aws::Signer>,
    pub(crate) builtin: Option<&'static Builtin>,
    pub(crate) listing: Listing,
    pub(crate) inspections: Inspections,
    pub(crate) refused_images: RefusedImages,
    pub(crate) recent: Recent,
    pub(crate) store: Option<Credentials>,
    /// The store had something for it when the settings were read.
    pub(crate) is_signed_in: bool,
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
        let idle_timeout =
            settings.idle_timeout_s.map(|seconds| Duration::from_secs(seconds.get()));
        let dialect_name = (settings.dialect.or(builtin.map(|builtin| builtin.dialect)))
            .unwrap_or(DialectName::OpenaiChat);
        Some(Self {
            name: name.to_owned(),
            dialect_name,
            flavor: builtin.map(|builtin| builtin.flavor).unwrap_or_default(),
            key: key_variable.as_deref().and_then(variable).and_then(|key| Secret::new(&key)),
            key_variable,
            google: crate::google::Credentials::of(builtin, &settings, variable),
            http: Http::new(
                address::without_endpoint(base_url, dialect_name),
                idle_timeout.unwrap_or(DEFAULT_IDLE_TIMEOUT),
                Network::new(&settings, variable),
            ),
            settings,
            builtin,
            aws,
            listing: Listing::default(),
            inspections: Inspections::default(),
            refused_images: RefusedImages::default(),
            recent: Recent::default(),
            store: None,
            is_signed_in: false,
        })
    }

    /// Lets it remember across sessions.
    pub(crate) fn keep_in(&mut self, dirs: &Dirs) {
        self.listing = Listing::new(dirs, &self.name, &self.http.address());
        self.recent = Recent::new(dirs);
    }

    pub(crate) fn dialect(&self) -> &'static dyn Dialect {
        dialect::named(self.dialect_name)
    }

    pub(crate) fn lacks_key(&self) -> bool {
        (self.key_variable.is_some() || self.flavor == Flavor::ChatGpt)
            && self.key.is_none()
            && !self.is_signed_in
            && !self.aws.as_ref().is_some_and(|aws| aws.is_configured)
            && !self.google.as_ref().is_some_and(crate::google::Credentials::exist)
    }

    /// Whether it would run on a cloud's credentials, which many keep for other work.
    pub(crate) fn borrows_credentials(&self) -> bool {
        self.key.is_none() && !self.is_signed_in && (self.aws.is_some() || self.google.is_some())
    }

    pub(crate) fn is_local(&self) -> bool {
        self.builtin.is_some_and(Builtin::is_local)
    }

    /// One of the built-in providers that a vendor runs.
    pub(crate) fn is_hosted(&self) -> bool {
        self.builtin.is_some() && !self.is_local()
    }

    /// Whether any of these `provider/model` ids is one of its models.
    pub(crate) fn is_in(&self, ids: &[String]) -> bool {
        ids.iter().any(|id| id.split_once('/').is_some_and(|(name, _)| name == self.name))
    }

    pub(crate) fn title(&self) -> &str {
        self.builtin.map_or(self.name.as_str(), |builtin| builtin.title)
    }

    pub(crate) async fn fetch_models(&self) -> Result<Vec<ListedModel>, Fault> {
        let dialect = self.dialect();
        let body = self.send(dialect.list_call(self), self.dialect_name).await?.read_all().await?;
        (serde_json::from_str(&body).ok().and_then(|list| dialect.read_list(&list)))
            .ok_or(Fault::Unexpected(body))
    }
}
