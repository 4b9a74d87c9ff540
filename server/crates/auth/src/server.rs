//! Signing in to an MCP server, of which only the address is known.
//!
//! Its tokens are stored under that exact address and not under a name. So no change of settings,
//! and no project that reuses a name, can send them anywhere else.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use cowrite_config::{OauthSettings, Secret};
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::file::Credential;
use crate::oauth::{
    Client, ClientSecret, Discovered, Http, Issuer, Loopback, Pkce, Redirect, discover,
    random_token,
};
use crate::{AuthError, Credentials, Status};

/// Sets a server's record apart from those of the providers.
pub(crate) const PREFIX: &str = "mcp:";
const OFFLINE: &str = "offline_access";
const IN_BODY: &str = "client_secret_post";
const IN_HEADER: &str = "client_secret_basic";

/// A digest, since an address may hold a key.
pub(crate) fn key(server: &Url) -> String {
    format!("{PREFIX}{}", BASE64.encode(digest(&SHA256, server.as_str().as_bytes())))
}

pub(crate) struct Attempt {
    pub(crate) url: Url,
    pub(crate) loopback: Loopback,
    key: String,
    client: Client,
    issuer: Issuer,
    pkce: Pkce,
}

#[derive(Deserialize)]
struct Registration {
    client_id: String,
    client_secret: Option<String>,
    token_endpoint_auth_method: Option<String>,
}

impl Attempt {
    pub(crate) async fn begin(
        server: &Url,
        settings: &OauthSettings,
        credentials: &Credentials,
    ) -> Result<Self, AuthError> {
        let key = key(server);
        let http = credentials.http(&key);
        let Discovered { resource, mut scopes, issuer } = discover(&http, server).await?;
        let is_offline = |scope: &String| scope == OFFLINE;
        if !settings.scopes.is_empty() {
            scopes.clone_from(&settings.scopes);
        } else if !scopes.is_empty()
            && !scopes.iter().any(is_offline)
            && issuer.scopes_supported.iter().flatten().any(is_offline)
        {
            // Without it such an issuer gives no refresh token.
            scopes.push(OFFLINE.into());
        }
        let scope = Some(scopes.join(" ")).filter(|scope| !scope.is_empty());

        let (state, pkce) = (random_token()?, Pkce::new()?);
        let loopback = Loopback::bind("/callback", Some(state.clone())).await?;
        let (id, secret) = match &settings.client_id {
            Some(id) => (id.clone(), None),
            None => register(&http, &issuer, loopback.uri(), scope.as_deref()).await?,
        };
        let mut url = issuer.authorization_endpoint.clone();
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &id)
            .append_pair("redirect_uri", loopback.uri().as_str())
            .append_pair("resource", &resource)
            .extend_pairs(scope.map(|scope| ("scope", scope)))
            .append_pair("state", &state)
            .append_pair("code_challenge", &pkce.challenge())
            .append_pair("code_challenge_method", Pkce::METHOD);
        let (token_url, revocation_url) =
            (issuer.token_endpoint.clone(), issuer.revocation_endpoint.clone());
        let client = Client { id, secret, token_url, revocation_url, resource };
        Ok(Self { url, loopback, key, client, issuer, pkce })
    }

    pub(crate) async fn finish(
        &self,
        redirect: &Redirect,
        credentials: &Credentials,
    ) -> Result<Status, AuthError> {
        // RFC 9207: a code from one issuer must not be handed to another.
        let is_promised = self.issuer.authorization_response_iss_parameter_supported == Some(true);
        match redirect.get("iss") {
            Some(named) if named != self.issuer.issuer => {
                return Err(AuthError::BadAnswer("it comes from another issuer".into()));
            }
            None if is_promised && redirect.get("code").is_some() => {
                return Err(AuthError::BadRedirect("The issuer's name is missing"));
            }
            _ => {}
        }
        let (http, code) = (credentials.http(&self.key), redirect.code()?);
        let grant = self.client.exchange(&http, code, &self.pkce, self.loopback.uri()).await?;
        let credential = Credential::Oauth(grant.tokens.into());
        credentials.put(&mut credentials.file.lock().await?, &self.key, credential, None).await
    }
}

/// RFC 7591. Each sign-in registers anew, since many issuers hold a client to its first port.
async fn register(
    http: &Http,
    issuer: &Issuer,
    redirect: &Url,
    scope: Option<&str>,
) -> Result<(String, Option<ClientSecret>), AuthError> {
    let by_hand = |why: String| {
        AuthError::NoSignIn(format!(
            "its authorisation server {why}. Register a client there, and give its id as the \
             server's `oauth.client_id`"
        ))
    };
    let endpoint = issuer.registration_endpoint.as_ref();
    let endpoint = endpoint.ok_or_else(|| by_hand("registers no clients by itself".into()))?;
    let offered = &issuer.token_endpoint_auth_methods_supported;
    let is_offered = |method: &&str| offered.iter().flatten().any(|it| it == method);
    let method = ["none", IN_BODY, IN_HEADER].into_iter().find(is_offered).unwrap_or("none");
    let mut request = json!({
        "client_name": "Cowrite",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if let Some(scope) = scope {
        request["scope"] = scope.into();
    }
    let answer: Registration = match http.post_json(endpoint, &request).await {
        Err(AuthError::Refused(why)) => Err(by_hand(format!("refused a new client ({why})"))),
        outcome => outcome,
    }?;
    let method = answer.token_endpoint_auth_method.as_deref();
    let secret = answer.client_secret.as_deref().and_then(Secret::new);
    let secret = secret.filter(|_| method != Some("none")).map(|value| ClientSecret {
        value,
        is_in_header: method.map_or(!is_offered(&IN_BODY), |method| method == IN_HEADER),
    });
    Ok((answer.client_id, secret))
}
