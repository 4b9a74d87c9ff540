//! The conversation that signs in at a terminal. It speaks on stderr, and also takes piped input.

mod input;

use std::io::{IsTerminal, stdin};
use std::pin::pin;

use cowrite_config::{Secret, Settings};
pub use input::ask;

use crate::{AuthError, Credentials, Route, SignIn, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The browser where the provider has such a route, unless a key is piped in.
    Usual,
    Key,
    Browser,
    /// As `Browser`, but the address is only shown.
    Address,
}

/// Gets a credential for `provider`, whose name the caller has checked, and stores it.
pub async fn sign_in(
    provider: &str,
    method: Method,
    settings: &Settings,
    credentials: &Credentials,
) -> Result<Status, AuthError> {
    // A store that cannot be used should say so before the user has done any work.
    credentials.status()?;
    let route = match (Route::of(provider), method) {
        (Some(Route::ChatGpt), Method::Key) => {
            return Err(AuthError::BadInput(
                "`chatgpt` takes no key. For an API key, run `cowrite auth login openai`.".into(),
            ));
        }
        (None, Method::Browser | Method::Address) => {
            return Err(AuthError::BadInput(format!(
                "`{provider}` has no sign-in by browser. `cowrite auth login {provider}` takes a key."
            )));
        }
        (_, Method::Key) => None,
        (Some(Route::OpenRouter), Method::Usual) if !stdin().is_terminal() => None,
        (route, _) => route,
    };
    let Some(route) = route else {
        return credentials.store_key(provider, &ask_key(provider).await?).await;
    };
    let sign_in = SignIn::begin(route, settings, credentials.clone()).await?;
    visit(&sign_in, provider, method != Method::Address).await
}

/// Shows where to sign in to `name`, and waits for the browser or for a pasted address.
pub async fn visit(sign_in: &SignIn, name: &str, opens_browser: bool) -> Result<Status, AuthError> {
    eprintln!("Sign in to {name} at:\n\n  {}\n", sign_in.url());
    if opens_browser && cowrite_net::open_in_browser(sign_in.url().as_str()) {
        eprintln!("Your browser is opening it.");
    }
    eprintln!("A browser on another machine will end at a page that does not load.");
    redirect_or_paste(sign_in).await
}

/// Reads a key without showing it, and does not store it.
async fn ask_key(provider: &str) -> Result<Secret, AuthError> {
    let line = if stdin().is_terminal() {
        input::ask_unseen(&format!("Key for {provider} (not shown): ")).await?
    } else {
        ask("").await?
    };
    // A key copied from a file of settings, or echoed by cmd.exe, comes in quotes.
    let key = line.as_deref().map(|line| line.trim_matches(['"', '\'']));
    key.and_then(Secret::new).ok_or_else(|| {
        AuthError::BadInput("No key was given. Type it at the prompt, or pipe it in.".into())
    })
}

async fn redirect_or_paste(sign_in: &SignIn) -> Result<Status, AuthError> {
    let mut redirect = pin!(sign_in.wait());
    loop {
        let line = tokio::select! {
            outcome = &mut redirect => {
                eprintln!();
                return outcome;
            }
            line = ask("If so, paste that page's address here: ") => line?,
        };
        match line.as_deref() {
            None => return redirect.await,
            Some("") => {}
            Some(line) => match sign_in.paste(line).await {
                Err(error @ AuthError::BadRedirect(_)) => eprintln!("{error}"),
                outcome => return outcome,
            },
        }
    }
}
