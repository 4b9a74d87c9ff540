//! Fetching a page as text. Every redirect is checked as if it were the first URL.

use std::time::Duration;

use cowrite_config::WebSettings;
use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, LOCATION};
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::decode::{Media, decode};
use crate::http::{TIME_LIMIT, get, read_body, silent};
use crate::markdown::to_markdown;
use crate::target::{Resolver, system_resolver};
use crate::{Target, WebError};

const MOST_REDIRECTS: usize = 10;
const LONGEST_LOCATION: usize = 4096;
const ACCEPTED: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

#[derive(Debug, PartialEq, Eq)]
pub enum Fetched {
    Page(Page),
    /// A redirect that the approval does not cover. Nothing was sent there.
    Elsewhere(Url),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    /// After redirects.
    pub url: Url,
    pub status: u16,
    pub text: String,
    /// Why the text lacks its end, if it does.
    pub cut: Option<&'static str>,
}

pub async fn fetch(target: Target, settings: &WebSettings) -> Result<Fetched, WebError> {
    fetch_with(target, settings, &system_resolver, TIME_LIMIT).await
}

async fn fetch_with(
    approved: Target,
    settings: &WebSettings,
    resolve: &Resolver,
    limit: Duration,
) -> Result<Fetched, WebError> {
    let deadline = Instant::now() + limit;
    let mut target = approved;
    for _ in 0..=MOST_REDIRECTS {
        let url = target.url();
        let request = async {
            let route = target.route(settings.proxy.as_ref(), resolve).await?;
            get(url, route, ACCEPTED).await
        };
        let response = timeout_at(deadline, request).await.map_err(|_| silent(url, limit))??;
        let location = response.headers().get(LOCATION);
        let Some(location) = location.filter(|_| response.status().is_redirection()) else {
            return read_page(url.clone(), response, deadline).await.map(Fetched::Page);
        };
        let next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
        let next = next.filter(is_usable).ok_or(WebError::BadRedirect)?;
        let next = Target::new(next, settings)?;
        if !target.covers(&next) {
            return Ok(Fetched::Elsewhere(next.url().clone()));
        }
        target = next;
    }
    Err(WebError::RedirectLoop)
}

fn is_usable(location: &Url) -> bool {
    matches!(location.scheme(), "http" | "https") && location.as_str().len() <= LONGEST_LOCATION
}

async fn read_page(url: Url, response: Response, deadline: Instant) -> Result<Page, WebError> {
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let media = Media::parse(header(CONTENT_TYPE).unwrap_or_default());
    let is_compressed =
        matches!(header(CONTENT_ENCODING), Some("gzip" | "br" | "zstd" | "deflate"));
    if is_compressed || media.is_binary() {
        return Err(WebError::Binary);
    }
    let status = response.status().as_u16();
    let (bytes, cut) = read_body(response, deadline).await;
    let convert = move || {
        let text = decode(&bytes, &media)?;
        if !media.is_html(&bytes) {
            return Ok(Page { url, status, text, cut });
        }
        let (text, is_whole) = to_markdown(&text, &url)?;
        let cut = cut.or((!is_whole).then_some("its HTML is too complex"));
        Ok(Page { url, status, text, cut })
    };
    tokio::task::spawn_blocking(convert).await.unwrap_or(Err(WebError::Unreadable))
}

/// Every address here is that of a server which the test has started.
#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;
    use crate::target::tests::{answering, naming};

    /// Answers one request, then keeps the connection open until the client leaves.
    fn serve(listener: TcpListener, answer: &'static str) {
        std::thread::spawn(move || {
            let (stream, _) = listener.accept().expect("a client");
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                if line.is_empty() {
                    let _ = (&stream).write_all(answer.as_bytes());
                }
            }
        });
    }

    fn listen() -> (TcpListener, u16) {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let port = listener.local_addr().expect("an address").port();
        (listener, port)
    }

    async fn page(url: String, resolves_to: &str, limit: Duration) -> Result<Page, WebError> {
        let settings = naming(&["localhost", "127.0.0.1"]);
        let target = Target::parse(&url, &settings)?;
        match fetch_with(target, &settings, &answering(resolves_to), limit).await? {
            Fetched::Page(page) => Ok(page),
            Fetched::Elsewhere(url) => panic!("redirected to {url}"),
        }
    }

    /// Only Linux has a second loopback address without set-up.
    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn the_connection_goes_to_the_address_that_was_checked() {
        let (looked_up_again, port) = listen();
        let checked = TcpListener::bind(("127.0.0.2", port)).expect("the same port");
        serve(looked_up_again, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwrong");
        serve(checked, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nright");
        let page = page(format!("http://localhost:{port}"), "127.0.0.2", TIME_LIMIT).await;
        assert_eq!(page.expect("a page").text, "right");
    }

    #[tokio::test]
    async fn a_redirect_to_a_host_that_was_not_approved_is_handed_back() {
        let ((first, port), (second, other_port)) = (listen(), listen());
        let elsewhere = format!("http://elsewhere.test:{other_port}/");
        serve(first, format!("HTTP/1.1 302 Found\r\nLocation: {elsewhere}\r\n\r\n").leak());
        serve(second, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
        let settings = naming(&["127.0.0.1"]);
        let target = Target::parse(&format!("http://127.0.0.1:{port}"), &settings).expect("named");
        let fetched = fetch_with(target, &settings, &answering("127.0.0.1"), TIME_LIMIT).await;
        assert_eq!(fetched, Ok(Fetched::Elsewhere(elsewhere.parse().expect("a URL"))));
    }

    #[tokio::test]
    async fn a_configured_proxy_carries_the_request() {
        let ((proxy, proxy_port), (site, port)) = (listen(), listen());
        serve(proxy, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nproxy");
        serve(site, "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nsite");
        let proxy = format!("http://127.0.0.1:{proxy_port}").parse().ok();
        let settings = WebSettings { proxy, ..naming(&["localhost"]) };
        let target = Target::parse(&format!("http://localhost:{port}"), &settings).expect("named");
        let fetched = fetch_with(target, &settings, &answering(""), TIME_LIMIT).await;
        assert!(matches!(&fetched, Ok(Fetched::Page(page)) if page.text == "proxy"), "{fetched:?}");
    }

    #[tokio::test]
    async fn a_server_that_stalls_is_given_up_on() {
        let stalling_after = async |answer| {
            let (listener, port) = listen();
            serve(listener, answer);
            page(format!("http://127.0.0.1:{port}"), "", Duration::from_secs(2)).await
        };
        let (mute, slow) =
            tokio::join!(stalling_after(""), stalling_after("HTTP/1.1 200 OK\r\n\r\nso far"));
        assert!(matches!(mute, Err(WebError::Silent { .. })), "{mute:?}");
        let slow = slow.expect("what had arrived");
        assert_eq!((&*slow.text, slow.cut), ("so far", Some("the server took too long")));
    }
}
