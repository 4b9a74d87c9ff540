//! Puts a provider's credentials on a finished request. No dialect handles them.

use cowrite_config::{DialectName, Secret};
use reqwest::Request;
use reqwest::header::HeaderValue;

use crate::builtin::Flavor;
use crate::fault::Fault;
use crate::http::{Body, Call};
use crate::provider::Provider;

impl Provider {
    /// Any status but success is a fault.
    pub(crate) async fn send(&self, mut call: Call, dialect: DialectName) -> Result<Body, Fault> {
        if self.flavor == Flavor::OpenCode {
            call.path.insert_str(0, opencode_prefix(&call, dialect));
        }
        let request = self.http.request(call).await?;
        let renewable = self.store.as_ref().filter(|_| self.key.is_none() && self.is_signed_in);
        let spare = renewable.and_then(|store| Some((store, request.try_clone()?)));
        let answer = self.send_authorized(request, dialect).await;
        // A token can be revoked before its time. A key has no successor, and is never tried again.
        if let (Err(Fault::Status { status: 401, .. }), Some((store, spare))) = (&answer, spare)
            && store.refused(&self.name).await
        {
            return self.send_authorized(spare, dialect).await;
        }
        answer
    }

    async fn send_authorized(
        &self,
        mut request: Request,
        dialect: DialectName,
    ) -> Result<Body, Fault> {
        let key = self.secret().await?;
        // Vertex takes an API key only for Gemini.
        if let Some(google) = &self.google
            && (key.is_none() || dialect != DialectName::Gemini)
        {
            return google.send(&self.http, request).await;
        }
        if let Some(aws) = &self.aws {
            aws.route(&mut request).await?;
            if key.is_none() && aws.may_sign {
                aws.sign(&mut request, self.http.client().await?).await?;
            }
        }
        if let Some(key) = key {
            set_key(&mut request, key_header(self.flavor, dialect), key.expose())?;
        }
        self.http.execute(request).await
    }

    /// The environment's key, or else what is stored now.
    async fn secret(&self) -> Result<Option<Secret>, Fault> {
        let (None, Some(store)) = (&self.key, &self.store) else { return Ok(self.key.clone()) };
        let name = &self.name;
        match store.secret(name).await {
            Ok(None) if self.is_signed_in => Err(Fault::Credentials(format!(
                "You have signed out of `{name}`. Run `cowrite auth login {name}`, or choose \
                 another model."
            ))),
            Ok(secret) => Ok(secret),
            // A damaged store must not take down a provider that never needed it.
            Err(_) if !self.is_signed_in => Ok(None),
            Err(error) if error.is_transient() => Err(Fault::Unreachable(error.to_string())),
            Err(error) => Err(Fault::Credentials(error.to_string())),
        }
    }
}

/// OpenCode Zen serves each dialect under a path of its own, and one list for them all.
fn opencode_prefix(call: &Call, dialect: DialectName) -> &'static str {
    match dialect {
        _ if call.body.is_none() => "v1/",
        DialectName::Anthropic => "anthropic/v1/",
        DialectName::Gemini => "google/v1beta/",
        _ => "openai/v1/",
    }
}

fn key_header(flavor: Flavor, dialect: DialectName) -> &'static str {
    match (flavor, dialect) {
        (Flavor::Azure, _) => "api-key",
        (Flavor::OpenRouter, _) => "authorization",
        (Flavor::Vertex, _) | (_, DialectName::Gemini) => "x-goog-api-key",
        (_, DialectName::Anthropic) => "x-api-key",
        _ => "authorization",
    }
}

fn set_key(request: &mut Request, header: &'static str, key: &str) -> Result<(), Fault> {
    let value = if header == "authorization" { format!("Bearer {key}") } else { key.to_owned() };
    let mut value = HeaderValue::try_from(value).map_err(|_| Fault::MalformedKey)?;
    value.set_sensitive(true);
    request.headers_mut().insert(header, value);
    Ok(())
}
