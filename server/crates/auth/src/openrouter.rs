//! OpenRouter's PKCE, which needs no registration and ends in an ordinary key.

use cowrite_config::Secret;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::file::exposed;
use crate::oauth::{Loopback, Pkce, Redirect, random_token};
use crate::sign_in::endpoint;
use crate::{AuthError, Credentials, Status};

pub(crate) const PROVIDER: &str = "openrouter";
const SITE: &str = "https://openrouter.ai";

pub(crate) struct Attempt {
    pub(crate) url: Url,
    pub(crate) loopback: Loopback,
    keys_url: Url,
    pkce: Pkce,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(with = "exposed")]
    key: Secret,
}

impl Attempt {
    pub(crate) async fn begin(site: Option<&Url>) -> Result<Self, AuthError> {
        let site = site.map_or(SITE, Url::as_str).trim_end_matches('/');
        let pkce = Pkce::new()?;
        // OpenRouter sends back no `state`, so the path does its job.
        let loopback = Loopback::bind(&format!("/callback/{}", random_token()?), None).await?;
        let mut url = endpoint(site, "auth")?;
        url.query_pairs_mut()
            .append_pair("callback_url", loopback.uri().as_str())
            .append_pair("code_challenge", &pkce.challenge())
            .append_pair("code_challenge_method", Pkce::METHOD);
        Ok(Self { url, loopback, keys_url: endpoint(site, "api/v1/auth/keys")?, pkce })
    }

    pub(crate) async fn finish(
        &self,
        redirect: &Redirect,
        credentials: &Credentials,
    ) -> Result<Status, AuthError> {
        let body = json!({
            "code": redirect.code()?,
            "code_verifier": self.pkce.verifier(),
            "code_challenge_method": Pkce::METHOD,
        });
        let answer: Answer = credentials.http(PROVIDER).post_json(&self.keys_url, &body).await?;
        credentials.store_key(PROVIDER, &answer.key).await
    }
}
