//! The token endpoint: a code for tokens, and a refresh token for new ones.

use cowrite_config::Secret;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::http::parse;
use super::{Http, Pkce, now};
use crate::AuthError;
use crate::file::exposed;

/// A token is replaced this long before its end, or half-way through a shorter life.
const MARGIN_S: u64 = 300;
const USUAL_LIFE_S: u64 = 3600;

/// A client of one server. It is stored with its tokens, so that no later setting can send
/// them to another server.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Client {
    pub(crate) id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) secret: Option<ClientSecret>,
    pub(crate) token_url: Url,
    pub(crate) revocation_url: Option<Url>,
    /// The API that the tokens are for (RFC 8707).
    pub(crate) resource: String,
}

/// Some servers give one to every client that registers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ClientSecret {
    #[serde(with = "exposed")]
    pub(crate) value: Secret,
    /// Or else in the form.
    pub(crate) is_in_header: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tokens {
    #[serde(with = "exposed")]
    pub(crate) access: Secret,
    refresh: Option<RefreshToken>,
    /// Both in seconds since 1970.
    refresh_at: u64,
    expires_at: u64,
    client: Client,
}

#[derive(Clone, Serialize, Deserialize)]
struct RefreshToken(#[serde(with = "exposed")] Secret);

pub(crate) struct Grant {
    pub(crate) tokens: Tokens,
    /// `None` means all that was asked for.
    pub(crate) scope: Option<String>,
    pub(crate) id_token: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(with = "exposed")]
    access_token: Secret,
    /// Some servers leave it blank, where they should leave it out.
    refresh_token: Option<String>,
    #[serde(default)]
    expires_in: Value,
    scope: Option<Scope>,
    id_token: Option<String>,
}

/// The standard asks for words in one string, and some servers send a list.
#[derive(Deserialize)]
#[serde(untagged)]
enum Scope {
    Words(String),
    List(Vec<String>),
}

impl Answer {
    /// Servers write it as a whole number, with a fraction, or in quotes.
    fn life_s(&self) -> Option<u64> {
        let quoted = || self.expires_in.as_str()?.parse().ok();
        self.expires_in.as_f64().or_else(quoted).map(|seconds| seconds as u64)
    }
}

impl Client {
    pub(crate) async fn exchange(
        &self,
        http: &Http,
        code: &str,
        pkce: &Pkce,
        redirect_uri: &Url,
    ) -> Result<Grant, AuthError> {
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", pkce.verifier()),
            ("redirect_uri", redirect_uri.as_str()),
        ];
        self.request(http, &fields, false).await
    }

    async fn post(
        &self,
        http: &Http,
        url: &Url,
        fields: &[(&str, &str)],
    ) -> Result<Vec<u8>, AuthError> {
        let (mut fields, mut basic) = (fields.to_vec(), None);
        fields.push(("client_id", &self.id));
        match &self.secret {
            Some(secret) if secret.is_in_header => {
                basic = Some([self.id.as_str(), secret.value.expose()])
            }
            Some(secret) => fields.push(("client_secret", secret.value.expose())),
            None => {}
        }
        http.post_form(url, &fields, basic).await
    }

    async fn request(
        &self,
        http: &Http,
        fields: &[(&str, &str)],
        is_refresh: bool,
    ) -> Result<Grant, AuthError> {
        let own = [("resource", self.resource.as_str())];
        let asked_at = now();
        let answer: Answer =
            parse(&self.post(http, &self.token_url, &[fields, &own].concat()).await?)?;
        let refresh = answer.refresh_token.as_deref().and_then(Secret::new).map(RefreshToken);
        // A token with no stated end and no way to renew it is used until it is refused.
        let is_renewable = is_refresh || refresh.is_some();
        let life = answer.life_s().unwrap_or(if is_renewable { USUAL_LIFE_S } else { u64::MAX });
        let expires_at = asked_at.saturating_add(life);
        let tokens = Tokens {
            access: answer.access_token,
            refresh,
            refresh_at: expires_at - MARGIN_S.min(life / 2),
            expires_at,
            client: self.clone(),
        };
        let scope = answer.scope.map(|scope| match scope {
            Scope::Words(words) => words,
            Scope::List(list) => list.join(" "),
        });
        Ok(Grant { tokens, scope, id_token: answer.id_token })
    }
}

impl Tokens {
    pub(crate) fn is_due(&self) -> bool {
        self.has_expired() || (self.refresh.is_some() && now() >= self.refresh_at)
    }

    pub(crate) fn has_expired(&self) -> bool {
        now() >= self.expires_at
    }

    /// May spend the refresh token, so the caller holds the store's lock and keeps the result.
    pub(crate) async fn refresh(&self, http: &Http) -> Result<Self, AuthError> {
        let Some(RefreshToken(token)) = &self.refresh else {
            return Err(AuthError::Refused("the server gave no way to renew it".into()));
        };
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token.expose())];
        let mut tokens = self.client.request(http, &fields, true).await?.tokens;
        tokens.refresh = tokens.refresh.or_else(|| self.refresh.clone());
        Ok(tokens)
    }

    pub(crate) async fn revoke(&self, http: &Http) -> Result<(), AuthError> {
        let (Some(url), Some(RefreshToken(token))) = (&self.client.revocation_url, &self.refresh)
        else {
            return Ok(());
        };
        let fields = [("token", token.expose()), ("token_type_hint", "refresh_token")];
        self.client.post(http, url, &fields).await.map(drop)
    }
}
