//! Requests to AWS: the region, the standard credential chain and SigV4.
//!
//! Nothing is read before the first request. The chain is `aws-config`'s own, so whatever signs in
//! the AWS CLI works here; its HTTP goes through our client, which spares the binary a second one.

use std::time::{Duration, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4;
use aws_smithy_runtime_api::box_error::BoxError;
use cowrite_config::{DialectName, ProviderSettings, Secret};
use reqwest::header::HeaderValue;
use reqwest::{Client, Request};
use tokio::sync::{Mutex, OnceCell};

use crate::builtin::Builtin;
use crate::fault::Fault;
use crate::{address, aws_http};

const DEFAULT_REGION: &str = "us-east-1";
/// Credentials are renewed this long before they expire.
const MARGIN: Duration = Duration::from_secs(300);
/// Those that name no end are read again, since tools rewrite the credentials file.
const UNDATED_LIFETIME: Duration = Duration::from_secs(60);
/// A `credential_process` may wait for its user to touch a key.
const CHAIN_TIMEOUT: Duration = Duration::from_secs(120);

/// Variables that show which credentials the user means.
const SIGNS: [&str; 5] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];

pub(crate) struct Signer {
    /// Whether the user has pointed at credentials. Asking the chain itself could take seconds.
    pub(crate) is_configured: bool,
    /// Not if the settings name a variable for an API key.
    pub(crate) may_sign: bool,
    profile: Option<String>,
    chosen_region: Option<String>,
    region: OnceCell<Region>,
    /// With the time at which to renew them. Locked meanwhile, so that sessions share one renewal.
    credentials: Mutex<Option<(Credentials, SystemTime)>>,
}

impl Signer {
    /// `None` unless the provider is AWS, or a gateway whose settings name a profile or a region.
    pub(crate) fn new(
        builtin: Option<&Builtin>,
        settings: &ProviderSettings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        let host = settings.base_url.as_ref().and_then(|url| url.host_str());
        let chosen_region = host.and_then(region_of).map(str::to_owned).or(settings.region.clone());
        let is_named = settings.profile.is_some() || chosen_region.is_some();
        let dialect = settings.dialect.or(builtin.map(|builtin| builtin.dialect));
        let may_sign = settings.api_key_env.is_none();
        (dialect == Some(DialectName::Bedrock) && (is_named || builtin.is_some())).then(|| Self {
            is_configured: may_sign && (is_named || address::first_set(&SIGNS, variable).is_some()),
            may_sign,
            profile: settings.profile.clone(),
            chosen_region,
            region: OnceCell::new(),
            credentials: Mutex::default(),
        })
    }

    /// Points a request for AWS's public endpoint at the user's region. Other hosts are left alone.
    pub(crate) async fn route(&self, request: &mut Request) -> Result<(), Fault> {
        let Some(host) = public_host(request.url(), self.region().await.as_ref()) else {
            return Ok(());
        };
        request.url_mut().set_host(Some(&host)).map_err(|_| {
            Fault::Credentials(format!("{host} is no address. Check the name of the AWS region."))
        })
    }

    pub(crate) async fn sign(&self, request: &mut Request, client: &Client) -> Result<(), Fault> {
        let credentials = self.credentials(client).await?;
        sign(request, credentials, self.region().await.as_ref(), SystemTime::now()).map_err(
            |error| {
                Fault::Credentials(format!(
                    "Cannot sign the request: {error}. Check your AWS keys."
                ))
            },
        )
    }

    /// Unlike the SDK's chain, this never asks the metadata service, which costs a laptop seconds.
    async fn region(&self) -> &Region {
        let find = || async {
            let mut file = ProfileFileRegionProvider::builder();
            if let Some(profile) = &self.profile {
                file = file.profile_name(profile);
            }
            let chain = RegionProviderChain::first_try(self.chosen_region.clone().map(Region::new))
                .or_else(EnvironmentVariableRegionProvider::new())
                .or_else(file.build());
            chain.region().await.unwrap_or(Region::from_static(DEFAULT_REGION))
        };
        self.region.get_or_init(find).await
    }

    async fn credentials(&self, client: &Client) -> Result<Credentials, Fault> {
        let mut kept = self.credentials.lock().await;
        if let Some((credentials, renewal)) = &*kept
            && SystemTime::now() < *renewal
        {
            return Ok(credentials.clone());
        }
        let found = (tokio::time::timeout(CHAIN_TIMEOUT, self.ask_chain(client)).await)
            .unwrap_or_else(|_| Err(CredentialsError::provider_timed_out(CHAIN_TIMEOUT)));
        let credentials =
            found.map_err(|error| Fault::Credentials(explain(&error, self.profile.as_deref())))?;
        // Making a `Secret` is what hides a value from logs and from the model.
        for secret in
            credentials.session_token().into_iter().chain([credentials.secret_access_key()])
        {
            Secret::new(secret);
        }
        let early = credentials.expiry().and_then(|end| end.checked_sub(MARGIN));
        *kept = Some((credentials.clone(), early.unwrap_or(SystemTime::now() + UNDATED_LIFETIME)));
        Ok(credentials)
    }

    /// The chain is built anew each time because it reads its files only once.
    async fn ask_chain(&self, client: &Client) -> Result<Credentials, CredentialsError> {
        let region = self.region().await.clone();
        let config = ProviderConfig::without_region()
            .with_region(Some(region.clone()))
            .with_behavior_version(Some(BehaviorVersion::latest()))
            .with_http_client(aws_http::client(client.clone()));
        match &self.profile {
            // As with the CLI's `--profile`, keys in the environment do not override the choice.
            Some(profile) => {
                let file = ProfileFileCredentialsProvider::builder().configure(&config);
                file.profile_name(profile).build().provide_credentials().await
            }
            None => {
                let chain = DefaultCredentialsChain::builder().configure(config).region(region);
                chain.build().await.provide_credentials().await
            }
        }
    }
}

/// The region in `bedrock-runtime.eu-west-1.amazonaws.com`, or in a VPC endpoint's longer name.
fn region_of(host: &str) -> Option<&str> {
    let mut labels = host.split('.').skip_while(|label| !label.starts_with("bedrock-runtime"));
    labels.nth(1).filter(|_| host.contains(".amazonaws.com"))
}

/// Models answer at `bedrock-runtime`, and are listed at `bedrock`.
fn public_host(url: &reqwest::Url, region: &str) -> Option<String> {
    let (runtime, rest) = url.host_str()?.strip_suffix(".amazonaws.com")?.split_once('.')?;
    let variant = runtime.strip_prefix("bedrock-runtime").filter(|_| !rest.contains('.'))?;
    let service = if url.path().starts_with("/model/") { "bedrock-runtime" } else { "bedrock" };
    Some(format!("{service}{variant}.{region}.amazonaws.com"))
}

fn sign(
    request: &mut Request,
    credentials: Credentials,
    region: &str,
    time: SystemTime,
) -> Result<(), BoxError> {
    let identity = credentials.into();
    let params = v4::SigningParams::builder().identity(&identity).region(region).name("bedrock");
    let params = params.time(time).settings(SigningSettings::default()).build()?.into();
    let headers = (request.headers().iter())
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let body = SignableBody::Bytes(request.body().and_then(|body| body.as_bytes()).unwrap_or(&[]));
    let signable =
        SignableRequest::new(request.method().as_str(), request.url().as_str(), headers, body)?;
    let (instructions, _) = aws_sigv4::http_request::sign(signable, &params)?.into_parts();
    for header in instructions.into_parts().0 {
        let mut value = HeaderValue::from_str(header.value())?;
        value.set_sensitive(true);
        request.headers_mut().insert(header.name(), value);
    }
    Ok(())
}

fn explain(error: &CredentialsError, profile: Option<&str>) -> String {
    let next_step = "Run `aws sso login` or `aws configure`, name a `profile` in the provider's \
                     settings, or put a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK.";
    if matches!(error, CredentialsError::CredentialsNotLoaded(_)) {
        let place = profile.map(|name| format!(" in the profile `{name}`")).unwrap_or_default();
        return format!("No AWS credentials were found{place}. {next_step}");
    }
    let cause = cowrite_net::innermost(error);
    format!("Cannot get AWS credentials: {}. {next_step}", cause.trim().trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_endpoints_follow_the_region() {
        let host = |url: &str| public_host(&url.parse().unwrap(), "eu-west-3");
        let public = "https://bedrock-runtime.us-east-1.amazonaws.com";
        assert_eq!(
            host(&format!("{public}/model/m/converse-stream")).unwrap(),
            "bedrock-runtime.eu-west-3.amazonaws.com"
        );
        assert_eq!(
            host(&format!("{public}/inference-profiles")).unwrap(),
            "bedrock.eu-west-3.amazonaws.com"
        );
        let private = "vpce-1.bedrock-runtime.us-west-2.vpce.amazonaws.com";
        assert_eq!(host(&format!("https://{private}/model/m")), None);
        assert_eq!(region_of(private), Some("us-west-2"));
        assert_eq!(region_of("bedrock-runtime.example.com"), None);
    }
}
