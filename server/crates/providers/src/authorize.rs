//! Puts a provider's credentials on a finished request. No dialect handles them.

use cowrite_config::DialectName;
use reqwest::Request;
use reqwest::header::HeaderValue;

use crate::builtin::Flavor;
use crate::fault::Fault;
use crate::http::{Body, Call};
use crate::provider::Provider;

impl Provider {
    /// Any status but success is a fault.
    pub(crate) async fn send(&self, call: Call, dialect: DialectName) -> Result<Body, Fault> {
        let mut request = self.http.request(call).await?;
        self.authorize(&mut request, dialect).await?;
        self.http.execute(request).await
    }

    async fn authorize(&self, request: &mut Request, dialect: DialectName) -> Result<(), Fault> {
        if let Some(aws) = &self.aws {
            aws.route(request).await?;
            if self.key.is_none() && aws.may_sign {
                return aws.sign(request, self.http.client().await?).await;
            }
        }
        match &self.key {
            Some(key) => set_key(request, key_header(self.flavor, dialect), key.expose()),
            None => Ok(()),
        }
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
