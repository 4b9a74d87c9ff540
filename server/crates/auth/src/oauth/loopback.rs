//! The redirect that ends a visit to an authorisation server: heard on 127.0.0.1, or pasted.
//!
//! Any web page can make the browser call this port. So only a request with this attempt's path and
//! `state` counts, and no other request can end or stall the wait.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Url;

use super::printable;
use crate::AuthError;

const LONGEST_HEAD: u64 = 64 << 10;
const SLOWEST_REQUEST: Duration = Duration::from_secs(30);

pub(crate) struct Loopback {
    listener: TcpListener,
    uri: Url,
    state: Option<String>,
}

/// The query of a redirect that belongs to this attempt.
pub(crate) struct Redirect(HashMap<String, String>);

/// The browser, waiting to be told how it went.
pub(crate) struct Visitor(TcpStream);

impl Loopback {
    /// Takes a free port. For a server that has no `state`, the path must be unguessable.
    pub(crate) async fn bind(path: &str, state: Option<String>) -> Result<Self, AuthError> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(AuthError::Listen)?;
        let address = listener.local_addr().map_err(AuthError::Listen)?;
        let uri = Url::parse(&format!("http://{address}{path}"))
            .map_err(|error| AuthError::Listen(std::io::Error::other(error)))?;
        Ok(Self { listener, uri, state })
    }

    pub(crate) fn uri(&self) -> &Url {
        &self.uri
    }

    pub(crate) async fn wait(&self) -> Result<(Redirect, Visitor), AuthError> {
        // Side by side, since browsers open spare connections and leave them silent.
        let mut requests = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    let (stream, _) = accepted.map_err(AuthError::Listen)?;
                    requests.spawn(tokio::time::timeout(SLOWEST_REQUEST, read_request(stream)));
                }
                Some(request) = requests.join_next() => {
                    let Ok(Ok(Some((target, visitor)))) = request else { continue };
                    match self.uri.join(&target).map(|url| self.recognise(&url)) {
                        Ok(Ok(redirect)) => return Ok((redirect, visitor)),
                        _ => visitor.tell(false, "This is not the sign-in that Cowrite awaits.").await,
                    }
                }
            }
        }
    }

    /// Reads the address at which a browser on another machine ended, or the bare code.
    pub(crate) fn pasted(&self, text: &str) -> Result<Redirect, AuthError> {
        let text = text.trim().trim_matches(['"', '\'', '`', '<', '>']);
        let is_code = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        if text.len() >= 8 && text.bytes().all(is_code) {
            return Ok(Redirect([("code".into(), text.into())].into()));
        }
        // Address bars hide the scheme.
        let url = Url::parse(&format!("http://{}", text.trim_start_matches("http://")));
        self.recognise(&url.map_err(|_| AuthError::BadRedirect("That is not an address"))?)
    }

    fn recognise(&self, url: &Url) -> Result<Redirect, AuthError> {
        let query: HashMap<_, _> = url.query_pairs().into_owned().collect();
        if !query.contains_key("code") && !query.contains_key("error") {
            return Err(AuthError::BadRedirect("That address holds no code"));
        }
        let has_state = self.state.as_ref().is_none_or(|state| query.get("state") == Some(state));
        if url.path() != self.uri.path() || !has_state {
            return Err(AuthError::BadRedirect("That address is cut short, or of another sign-in"));
        }
        Ok(Redirect(query))
    }
}

impl Redirect {
    /// The code, or the server's reason for giving none.
    pub(crate) fn code(&self) -> Result<&str, AuthError> {
        match (self.get("error"), self.get("error_description")) {
            (Some(error), Some(why)) => Err(printable(&format!("{error}: {why}"))),
            (Some(error), None) => Err(printable(error)),
            (None, _) => self.get("code").ok_or_else(|| "no code came back".into()),
        }
        .map_err(AuthError::Refused)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

impl Visitor {
    /// As plain text, so that a server's words cannot become markup.
    pub(crate) async fn tell(mut self, is_success: bool, text: &str) {
        let status = if is_success { "200 OK" } else { "400 Bad Request" };
        let response = format!(
            "HTTP/1.1 {status}\r\ncontent-type: text/plain; charset=utf-8\r\n\
             x-content-type-options: nosniff\r\ncache-control: no-store\r\nconnection: close\r\n\
             content-length: {}\r\n\r\n{text}",
            text.len()
        );
        // A closed tab changes nothing.
        let _ = self.0.write_all(response.as_bytes()).await;
    }
}

/// The target of a GET. The whole head is read, or closing would reset the connection.
async fn read_request(mut stream: TcpStream) -> Option<(String, Visitor)> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_HEAD)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let target = first.strip_prefix("GET ")?.split(' ').next()?;
    Some((target.to_owned(), Visitor(stream)))
}
