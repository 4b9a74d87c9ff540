//! One sign-in through a browser, whoever shows its address: a terminal or the chat.
//!
//! Nothing stored is replaced before the new credential has passed every check. Dropping a
//! [`SignIn`] closes its port.

use std::time::Duration;

use cowrite_config::{OauthSettings, Settings};
use url::Url;

use crate::oauth::{Loopback, Redirect};
use crate::{AuthError, Credentials, Status, chatgpt, openrouter, server};

const PATIENCE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    ChatGpt,
    OpenRouter,
}

impl Route {
    /// `None` for a provider that only takes a key.
    pub fn of(provider: &str) -> Option<Self> {
        [Self::ChatGpt, Self::OpenRouter].into_iter().find(|route| route.provider() == provider)
    }

    pub fn provider(self) -> &'static str {
        match self {
            Self::ChatGpt => chatgpt::PROVIDER,
            Self::OpenRouter => openrouter::PROVIDER,
        }
    }
}

pub struct SignIn {
    attempt: Attempt,
    credentials: Credentials,
}

enum Attempt {
    ChatGpt(chatgpt::Attempt),
    OpenRouter(openrouter::Attempt),
    Server(Box<server::Attempt>),
}

impl SignIn {
    /// Starts to listen for the redirect. It sends nothing, and opens no browser.
    pub async fn begin(
        route: Route,
        settings: &Settings,
        credentials: Credentials,
    ) -> Result<Self, AuthError> {
        let servers = &settings.sign_in;
        let attempt = match route {
            Route::ChatGpt => Attempt::ChatGpt(
                chatgpt::Attempt::begin(servers.chatgpt_issuer.as_ref(), &credentials).await?,
            ),
            Route::OpenRouter => Attempt::OpenRouter(
                openrouter::Attempt::begin(servers.openrouter_url.as_ref()).await?,
            ),
        };
        Ok(Self { attempt, credentials: credentials.with_settings(settings) })
    }

    /// Finds the authorisation server of the MCP server at `url`, registers there, and listens.
    pub async fn with_server(
        url: &Url,
        settings: &OauthSettings,
        credentials: Credentials,
    ) -> Result<Self, AuthError> {
        // A store that cannot be used should say so before the user has done any work.
        credentials.status()?;
        let attempt = server::Attempt::begin(url, settings, &credentials).await?;
        Ok(Self { attempt: Attempt::Server(attempt.into()), credentials })
    }

    /// Where the user must go.
    pub fn url(&self) -> &Url {
        match &self.attempt {
            Attempt::ChatGpt(attempt) => &attempt.url,
            Attempt::OpenRouter(attempt) => &attempt.url,
            Attempt::Server(attempt) => &attempt.url,
        }
    }

    /// Waits for a browser on this machine, and stores the credential.
    pub async fn wait(&self) -> Result<Status, AuthError> {
        let heard = tokio::time::timeout(PATIENCE, self.loopback().wait()).await;
        let (redirect, visitor) = heard.map_err(|_| AuthError::TimedOut)??;
        let outcome = self.finish(&redirect).await;
        match &outcome {
            Ok(_) => visitor.tell(true, "Cowrite is signed in. You can close this tab.").await,
            Err(error) => visitor.tell(false, &error.to_string()).await,
        }
        outcome
    }

    /// Takes the address at which a browser elsewhere ended, and stores the credential.
    pub async fn paste(&self, redirect_or_code: &str) -> Result<Status, AuthError> {
        self.finish(&self.loopback().pasted(redirect_or_code)?).await
    }

    fn loopback(&self) -> &Loopback {
        match &self.attempt {
            Attempt::ChatGpt(attempt) => &attempt.loopback,
            Attempt::OpenRouter(attempt) => &attempt.loopback,
            Attempt::Server(attempt) => &attempt.loopback,
        }
    }

    async fn finish(&self, redirect: &Redirect) -> Result<Status, AuthError> {
        match &self.attempt {
            Attempt::ChatGpt(attempt) => attempt.finish(redirect, &self.credentials).await,
            Attempt::OpenRouter(attempt) => attempt.finish(redirect, &self.credentials).await,
            Attempt::Server(attempt) => attempt.finish(redirect, &self.credentials).await,
        }
    }
}

pub(crate) fn endpoint(server: &str, path: &str) -> Result<Url, AuthError> {
    Url::parse(&format!("{server}/{path}"))
        .map_err(|error| AuthError::BadInput(format!("Cannot sign in at {server}: {error}.")))
}
