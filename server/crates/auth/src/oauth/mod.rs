//! OAuth for a program on the user's machine (RFC 8252), with no knowledge of any vendor.

mod discovery;
mod http;
mod id_token;
mod loopback;
mod pkce;
mod tokens;

pub(crate) use discovery::{Discovered, Issuer, discover};
pub(crate) use http::Http;
pub(crate) use id_token::{Expected, verify_id_token};
pub(crate) use loopback::{Loopback, Redirect};
pub(crate) use pkce::{Pkce, random_token};
pub(crate) use tokens::{Client, ClientSecret, Tokens};

/// Seconds since 1970. Unlike a monotonic clock, it goes on while a laptop sleeps.
fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// A server's words, made safe for a terminal.
pub(crate) fn printable(text: &str) -> String {
    let text = cowrite_config::redact::text(text);
    text.chars().filter(|character| !character.is_control()).take(300).collect()
}
