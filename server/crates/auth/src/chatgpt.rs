//! Sign in with ChatGPT: OpenID Connect, in which the first sign-in also registers the client.

use serde::Deserialize;
use url::Url;
use uuid::Uuid;

use crate::file::Credential;
use crate::oauth::{Client, Expected, Loopback, Pkce, Redirect, random_token, verify_id_token};
use crate::sign_in::endpoint;
use crate::{AuthError, Credentials, Status};

pub(crate) const PROVIDER: &str = "chatgpt";
const ISSUER: &str = "https://auth.openai.com";
const RESOURCE: &str = "https://api.openai.com/v1";
const UNREGISTERED: &str = "dynamic_agent_client";
const IDENTITY_SCOPES: &str = "openid profile email offline_access";
const PLAN_SCOPES: [&str; 2] = ["resource.invoke", "chatgpt.tokens.use.direct"];

pub(crate) struct Attempt {
    pub(crate) url: Url,
    pub(crate) loopback: Loopback,
    issuer: String,
    client_id: Option<String>,
    nonce: String,
    pkce: Pkce,
}

#[derive(Deserialize)]
struct Discovery {
    jwks_uri: Url,
    revocation_endpoint: Option<Url>,
}

impl Attempt {
    pub(crate) async fn begin(
        issuer: Option<&Url>,
        credentials: &Credentials,
    ) -> Result<Self, AuthError> {
        let issuer = issuer.map_or(ISSUER, Url::as_str).trim_end_matches('/').to_owned();
        let mut locked = credentials.file.lock().await?;
        let new_id = || Uuid::new_v4().urn().to_string();
        let host_id = locked.contents.host_id.get_or_insert_with(new_id).clone();
        let client_id = locked.contents.clients.get(&issuer).cloned();
        locked.save()?;
        drop(locked);

        let (state, nonce, pkce) = (random_token()?, random_token()?, Pkce::new()?);
        let loopback = Loopback::bind("/auth/callback", Some(state.clone())).await?;
        let mut url = endpoint(&issuer, "api/accounts/authorize")?;
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", client_id.as_deref().unwrap_or(UNREGISTERED))
            .extend_pairs(client_id.is_none().then_some(("agent_name_hint", "Cowrite")))
            .append_pair("ext_agent_host_id", &host_id)
            .append_pair("redirect_uri", loopback.uri().as_str())
            .append_pair("resource", RESOURCE)
            .append_pair("scope", &format!("{IDENTITY_SCOPES} {}", PLAN_SCOPES.join(" ")))
            .append_pair("state", &state)
            .append_pair("nonce", &nonce)
            .append_pair("code_challenge", &pkce.challenge())
            .append_pair("code_challenge_method", Pkce::METHOD);
        Ok(Self { url, loopback, issuer, client_id, nonce, pkce })
    }

    pub(crate) async fn finish(
        &self,
        redirect: &Redirect,
        credentials: &Credentials,
    ) -> Result<Status, AuthError> {
        let code = redirect.code()?;
        let client_id = redirect.get("client_id").or(self.client_id.as_deref());
        let client_id = client_id.ok_or(AuthError::BadRedirect("The client's id is missing"))?;
        let http = credentials.http(PROVIDER);
        let discovery: Discovery =
            http.get(&endpoint(&self.issuer, ".well-known/openid-configuration")?).await?;
        let key_set: serde_json::Value = http.get(&discovery.jwks_uri).await?;
        let client = Client {
            id: client_id.into(),
            secret: None,
            token_url: endpoint(&self.issuer, "api/accounts/oauth/token")?,
            revocation_url: discovery.revocation_endpoint,
            resource: RESOURCE.into(),
        };
        let grant = client.exchange(&http, code, &self.pkce, self.loopback.uri()).await?;

        let expected = Expected { issuer: &self.issuer, client_id, nonce: &self.nonce };
        let account = (grant.id_token.ok_or("is missing"))
            .and_then(|token| verify_id_token(&token, &key_set, &expected))
            .map_err(|problem| AuthError::BadAnswer(format!("the ID token {problem}")))?;
        if let Some(scope) = grant.scope
            && !PLAN_SCOPES.iter().all(|needed| scope.split(' ').any(|given| given == *needed))
        {
            return Err(AuthError::Refused("use of the ChatGPT plan was not granted".into()));
        }

        let mut locked = credentials.file.lock().await?;
        locked.contents.clients.insert(self.issuer.clone(), client.id);
        let credential = Credential::Oauth(grant.tokens.into());
        credentials.put(&mut locked, PROVIDER, credential, account).await
    }
}
