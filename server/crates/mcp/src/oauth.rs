//! Sending a server its OAuth token. The `auth` crate signs in, stores and renews.
//!
//! The token is looked up for every request, by the server's exact address. So a renewal, or a
//! sign-in or sign-out in another process, takes effect without a new connection.

use cowrite_auth::{AuthError, Credentials};
use cowrite_config::{Secret, ServerSettings, Settings};
use url::Url;

#[derive(Clone)]
pub(crate) struct Bearer {
    url: Url,
    /// `None` if the user gave the server an `Authorization` header, which then stands.
    store: Option<Credentials>,
}

impl Bearer {
    pub(crate) fn new(url: &Url, server: &ServerSettings, settings: &Settings) -> Self {
        let store = settings.dirs.as_ref().filter(|_| !has_own_key(server)).map(Credentials::new);
        Self { url: url.clone(), store }
    }

    /// Makes a request with the token, if there is one, and once more with a new one after a 401.
    /// The error is a fault that a new sign-in may not mend.
    pub(crate) async fn send<T, F: Future<Output = T>>(
        &self,
        request: impl Fn(Option<String>) -> F,
        is_refusal: impl Fn(&T) -> bool,
    ) -> Result<T, String> {
        let Some(store) = &self.store else { return Ok(request(None).await) };
        let with = |token: Option<&Secret>| request(token.map(|token| token.expose().to_owned()));
        // A fault of the store must not stop a server that needs no token.
        let token = usable(store.server_token(&self.url).await);
        let outcome = with(token.as_ref().ok().and_then(Option::as_ref)).await;
        if !is_refusal(&outcome) {
            return Ok(outcome);
        }
        let Some(refused) = token? else { return Ok(outcome) };
        match usable(store.replace_server_token(&self.url, &refused).await)? {
            Some(token) => Ok(with(Some(&token)).await),
            None => Ok(outcome),
        }
    }
}

pub(crate) fn has_own_key(server: &ServerSettings) -> bool {
    server.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}

fn usable(token: Result<Option<Secret>, AuthError>) -> Result<Option<Secret>, String> {
    match token {
        Err(AuthError::Ended { .. }) => Ok(None),
        Err(AuthError::Keychain { problem, .. }) => Err(format!(
            "its token cannot be read from the keychain: {problem}. Unlock the keychain, or sign \
             in again with `cowrite mcp login`"
        )),
        token => token.map_err(|error| format!("its token is not to be had. {error}")),
    }
}
