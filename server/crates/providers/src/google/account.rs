//! A Google credentials file, and the request that trades it for an access token.
//!
//! No error quotes the file, which is all secrets.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use cowrite_config::Secret;
use reqwest::Url;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use super::SIGN_IN;
use crate::fault::Fault;

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

pub(super) struct Account {
    pub(super) token_url: Url,
    /// The encoded body of the token request.
    pub(super) form: String,
    pub(super) project: Option<String>,
    pub(super) quota_project: Option<String>,
}

impl Account {
    pub(super) async fn read(path: &Path) -> Result<Self, Fault> {
        let bytes = tokio::fs::read(path).await.map_err(|error| format!("cannot be read: {error}"));
        bytes.and_then(|bytes| Self::parse(&bytes)).map_err(|problem| {
            let path = path.display();
            Fault::Credentials(format!("The Google credentials file {path} {problem}. {SIGN_IN}"))
        })
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let file: Value = serde_json::from_slice(bytes).map_err(|_| "is not JSON")?;
        let field = |name: &str| file[name].as_str().ok_or_else(|| format!("has no `{name}`"));
        let secret =
            |name: &str| Secret::new(field(name)?).ok_or_else(|| format!("has an empty `{name}`"));
        let audience = field("token_uri").unwrap_or(TOKEN_URL);
        let token_url = Url::parse(audience).map_err(|_| "has a `token_uri` that is no URL")?;

        // A URL's query is encoded as a form is.
        let mut form = token_url.clone();
        form.set_query(None);
        match field("type")? {
            "authorized_user" => {
                form.query_pairs_mut().extend_pairs([
                    ("grant_type", "refresh_token"),
                    ("client_id", field("client_id")?),
                    ("client_secret", secret("client_secret")?.expose()),
                    ("refresh_token", secret("refresh_token")?.expose()),
                ]);
            }
            "service_account" => {
                let now = jiff::Timestamp::now().as_second();
                let claims = json!({"iss": field("client_email")?, "scope": SCOPE, "aud": audience,
                    "iat": now, "exp": now + 3600});
                let key_id = field("private_key_id").ok();
                let assertion = signed_token(&claims, field("private_key")?, key_id)
                    .ok_or("has a `private_key` that is no RSA key")?;
                form.query_pairs_mut()
                    .append_pair("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
                    .append_pair("assertion", &assertion);
            }
            other => return Err(format!("is of type `{other}`, which Cowrite cannot use")),
        }
        let quota_project = field("quota_project_id").ok().map(str::to_owned);
        let project = field("project_id").ok().map(str::to_owned).or_else(|| quota_project.clone());
        let form = form.query().unwrap_or_default().to_owned();
        Ok(Self { token_url, form, project, quota_project })
    }
}

/// A JSON Web Token, signed with RS256.
fn signed_token(claims: &Value, pem: &str, key_id: Option<&str>) -> Option<String> {
    let encoded: String =
        pem.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect();
    let der = BASE64_STANDARD.decode(encoded).ok()?;
    let key = RsaKeyPair::from_pkcs8(&der).or_else(|_| RsaKeyPair::from_der(&der)).ok()?;

    let mut header = json!({"alg": "RS256", "typ": "JWT"});
    if let Some(key_id) = key_id {
        header["kid"] = key_id.into();
    }
    let message =
        [&header, claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string())).join(".");
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature).ok()?;
    Some(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
