//! A URL that may be fetched, and the way to it.
//!
//! A [`Target`] has passed every check that needs no network. Its [`Route`] has passed the rest,
//! and holds the very addresses that were checked, so a second DNS answer changes nothing.

use std::io;
use std::net::IpAddr;

use cowrite_config::WebSettings;
use futures::future::BoxFuture;
use url::{Host, Position, Url};

use crate::WebError;
use crate::address::{LOOPBACK, special};
use crate::http::{Route, unreachable};

pub(crate) type Lookup = BoxFuture<'static, io::Result<Vec<IpAddr>>>;
pub(crate) type Resolver = dyn Fn(String) -> Lookup + Sync;

pub(crate) fn system_resolver(name: String) -> Lookup {
    Box::pin(async { Ok(tokio::net::lookup_host((name, 0)).await?.map(|at| at.ip()).collect()) })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    url: Url,
    authority: String,
    is_named: bool,
}

impl Target {
    pub fn parse(url: &str, settings: &WebSettings) -> Result<Self, WebError> {
        Self::new(Url::parse(url).map_err(WebError::Malformed)?, settings)
    }

    pub(crate) fn new(mut url: Url, settings: &WebSettings) -> Result<Self, WebError> {
        let ("http" | "https", Some(host), Some(port)) =
            (url.scheme(), url.host_str(), url.port_or_known_default())
        else {
            return Err(WebError::Scheme);
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(WebError::Credentials);
        }
        let with_port = format!("{host}:{port}");
        let is_named = settings.names(&with_port);
        let authority = if is_named || url.port().is_some() { with_port } else { host.into() };
        let is_localhost = host.trim_end_matches('.').rsplit('.').next() == Some("localhost");
        url.set_fragment(None);
        let target = Self { url, authority, is_named };
        target.admit(target.literal().and_then(special).or(is_localhost.then_some(LOOPBACK)))?;
        Ok(target)
    }

    /// An address from the user's own settings, which needs no check.
    pub(crate) fn configured(url: Url) -> Self {
        let authority = url[Position::BeforeHost..Position::AfterPort].into();
        Self { url, authority, is_named: true }
    }

    /// A URL as it would be fetched, less any credentials, which can pose as its host.
    pub fn spelled(url: &str) -> Option<String> {
        let url = Url::parse(url).ok()?;
        Some(format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]))
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// What the user approves: `host`, or `host:port`.
    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// Whether approving this target also approves a redirect to `next`.
    pub(crate) fn covers(&self, next: &Self) -> bool {
        let (from, to) = (&self.url, &next.url);
        let is_downgrade = from.scheme() == "https" && to.scheme() == "http";
        next.is_named || (from.host() == to.host() && from.port() == to.port() && !is_downgrade)
    }

    pub(crate) async fn route(
        &self,
        proxy: Option<&Url>,
        resolve: &Resolver,
    ) -> Result<Route, WebError> {
        let found = match self.literal() {
            Some(address) => Ok(vec![address]),
            None => resolve(self.url.host_str().unwrap_or_default().into()).await,
        };
        // One special address among public ones is enough: any of them may be the one that answers.
        let kind = found.iter().flatten().copied().find_map(special);
        self.admit(kind)?;
        match proxy {
            // Behind a proxy, public names often do not resolve here at all.
            Some(proxy) if kind.is_none() => Ok(Route::Proxy(proxy.clone())),
            _ => found.map(Route::Direct).map_err(|error| unreachable(&self.url, &error, true)),
        }
    }

    /// The parser has already turned octal, hexadecimal and short spellings into addresses.
    fn literal(&self) -> Option<IpAddr> {
        match self.url.host()? {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        }
    }

    fn admit(&self, special: Option<&'static str>) -> Result<(), WebError> {
        match special {
            Some(kind) if !self.is_named => {
                Err(WebError::NotPublic { authority: self.authority.clone(), kind })
            }
            _ => Ok(()),
        }
    }
}

/// Nothing here opens a socket.
#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn naming(hosts: &[&str]) -> WebSettings {
        WebSettings { hosts: hosts.iter().map(|&host| host.into()).collect(), ..Default::default() }
    }

    pub(crate) fn answering(addresses: &str) -> impl Fn(String) -> Lookup + Sync + use<> {
        let found: Vec<IpAddr> = addresses.split_whitespace().flat_map(str::parse).collect();
        move |_| {
            let found = Some(found.clone()).filter(|found| !found.is_empty());
            Box::pin(async { found.ok_or_else(|| io::Error::other("no such name")) })
        }
    }

    fn target(url: &str, named: &[&str]) -> Result<Target, WebError> {
        Target::parse(url, &naming(named))
    }

    #[test]
    fn every_spelling_of_a_special_host_is_refused_unless_named() {
        let spellings = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 127.0.0.1. \
            %31%32%37.0.0.1 １２７。０。０。１ 0 [::1] [0:0:0:0:0:0:0:1] [::] [::ffff:127.0.0.1] \
            [::FFFF:a00:1] [64:ff9b::10.0.0.1] 012.1 localhost LOCALHOST. app.localhost 10.0.0.1:81";
        for host in spellings.split(' ') {
            let url = format!("http://{host}/");
            let Err(WebError::NotPublic { authority, .. }) = target(&url, &[]) else {
                panic!("{host} passed");
            };
            assert!(target(&url, &[&authority]).is_ok(), "the advice for {host} does not work");
        }
        for host in ["11.1", "[2600::1]", "localhost.example.com", "notlocalhost"] {
            assert!(target(&format!("http://{host}/"), &[]).is_ok(), "{host}");
        }
    }

    #[test]
    fn a_name_covers_its_own_port_only() {
        assert!(target("http://localhost:3000", &["localhost:3000"]).is_ok());
        assert!(target("http://localhost:3001", &["localhost:3000"]).is_err());
        assert!(target("http://localhost", &["localhost:80"]).is_ok());
        assert!(target("https://localhost", &["localhost:80"]).is_err());
        assert!(target("http://[::1]:3001", &["[::1]"]).is_ok());
    }

    #[test]
    fn other_schemes_and_credentials_are_refused() {
        for url in ["file:///a", "ftp://example.com", "data:,a", "example.com:80"] {
            assert_eq!(target(url, &[]), Err(WebError::Scheme), "{url}");
        }
        for url in ["http://me@example.com", "http://:word@example.com"] {
            assert_eq!(target(url, &["example.com"]), Err(WebError::Credentials), "{url}");
        }
    }

    #[test]
    fn the_user_is_shown_the_host_that_would_be_reached() {
        assert_eq!(
            Target::spelled("http://a.test@0xb.1/c#d").as_deref(),
            Some("http://11.0.0.1/c")
        );
    }

    #[test]
    fn approval_covers_redirects_within_the_host_and_to_named_ones() {
        let covers = |from, to| {
            let [from, to] = [from, to].map(|url| target(url, &["named.test"]).expect(url));
            from.covers(&to)
        };
        assert!(covers("http://a.test", "https://a.test/b"));
        assert!(covers("https://a.test", "https://named.test"));
        assert!(!covers("https://a.test", "http://a.test"));
        assert!(!covers("https://a.test", "https://a.test:8443"));
        assert!(!covers("https://named.test", "https://b.named.test"));
    }

    #[tokio::test]
    async fn every_address_from_dns_is_checked_with_or_without_a_proxy() {
        let proxy = Url::parse("http://proxy.test").expect("a URL");
        let route = async |named: &[&str], proxy: Option<&Url>, answer: &str| {
            let target = target("http://a.test", named).expect("a name");
            target.route(proxy, &answering(answer)).await
        };
        let direct = |address: [u8; 4]| Ok(Route::Direct(vec![address.into()]));
        for proxy in [None, Some(&proxy)] {
            for answer in ["10.0.0.1", "11.0.0.1 127.0.0.1", "::ffff:10.0.0.1", "64:ff9b::a00:1"] {
                let route = route(&[], proxy, answer).await;
                assert!(matches!(route, Err(WebError::NotPublic { .. })), "{answer}: {route:?}");
            }
            assert_eq!(route(&["a.test"], proxy, "10.0.0.1").await, direct([10, 0, 0, 1]));
        }
        assert_eq!(route(&[], None, "11.0.0.1").await, direct([11, 0, 0, 1]));
        assert!(route(&[], None, "").await.is_err());
        for answer in ["11.0.0.1", ""] {
            assert_eq!(route(&[], Some(&proxy), answer).await, Ok(Route::Proxy(proxy.clone())));
        }
    }
}
