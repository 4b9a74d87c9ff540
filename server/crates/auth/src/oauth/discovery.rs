//! From a protected server's address to its authorisation server (RFC 9728 and RFC 8414).
//!
//! The server is a stranger. It cannot ask for a token that is meant for another server, pass off
//! one issuer as another, or send a request or the browser to this machine from elsewhere.

use cowrite_net::is_loopback;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::{Http, Pkce, printable};
use crate::AuthError;

pub(crate) struct Discovered {
    /// What the token is asked for (RFC 8707).
    pub(crate) resource: String,
    /// Those that the server suggests.
    pub(crate) scopes: Vec<String>,
    pub(crate) issuer: Issuer,
}

#[derive(Deserialize)]
struct Resource {
    resource: String,
    authorization_servers: Vec<Url>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Issuer {
    pub(crate) issuer: String,
    pub(crate) authorization_endpoint: Url,
    pub(crate) token_endpoint: Url,
    pub(crate) registration_endpoint: Option<Url>,
    pub(crate) revocation_endpoint: Option<Url>,
    pub(crate) scopes_supported: Option<Vec<String>>,
    pub(crate) token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub(crate) authorization_response_iss_parameter_supported: Option<bool>,
    code_challenge_methods_supported: Option<Vec<String>>,
}

pub(crate) async fn discover(http: &Http, server: &Url) -> Result<Discovered, AuthError> {
    let challenge = http.challenge(server).await?;
    let name = "oauth-protected-resource";
    let places = match parameter(&challenge, "resource_metadata").and_then(|it| it.parse().ok()) {
        Some(named) => vec![named],
        None => vec![well_known(server, "", name, server.path()), well_known(server, "", name, "")],
    };
    let (resource, issuer, scopes) = match first::<Resource>(http, server, places).await? {
        Some(found) if !covers(&found.resource, server) => {
            let other = printable(&found.resource);
            return Err(unusable(format!("it asks for a token of another server, {other}")));
        }
        Some(Resource { resource, authorization_servers, scopes_supported }) => {
            let issuer = authorization_servers.into_iter().next();
            let issuer = issuer.ok_or_else(|| unusable("it names no authorisation server"))?;
            (resource, issuer, scopes_supported.unwrap_or_default())
        }
        // Servers from before RFC 9728 are their own issuer.
        None => {
            let origin = server.origin().ascii_serialization();
            let issuer = server.join("/").map_err(|_| unusable("its address has no host"))?;
            (origin + server.path().trim_end_matches('/'), issuer, Vec::new())
        }
    };
    let asked = parameter(&challenge, "scope");
    let asked = asked.map(|scope| scope.split_whitespace().map(str::to_owned).collect());
    let issuer = issuer_at(http, server, &issuer).await?;
    Ok(Discovered { resource, scopes: asked.unwrap_or(scopes), issuer })
}

async fn issuer_at(http: &Http, server: &Url, url: &Url) -> Result<Issuer, AuthError> {
    let places = vec![
        well_known(url, "", "oauth-authorization-server", url.path()),
        well_known(url, "", "openid-configuration", url.path()),
        well_known(url, url.path(), "openid-configuration", ""),
    ];
    let found: Issuer = first(http, server, places).await?.ok_or_else(|| {
        unusable("it describes no OAuth sign-in. If it takes a key, put that in its `headers`")
    })?;
    let bare = |url: &Url| url.as_str().trim_end_matches('/').to_owned();
    if !Url::parse(&found.issuer).is_ok_and(|named| bare(&named) == bare(url)) {
        let other = printable(&found.issuer);
        return Err(unusable(format!("its authorisation server claims to be another, {other}")));
    }
    if !found.code_challenge_methods_supported.iter().flatten().any(|it| it == Pkce::METHOD) {
        return Err(unusable("its authorisation server lacks PKCE with S256"));
    }
    let optional = found.registration_endpoint.iter().chain(&found.revocation_endpoint);
    for endpoint in optional.chain([&found.authorization_endpoint, &found.token_endpoint]) {
        check_reach(server, endpoint)?;
    }
    Ok(found)
}

/// The first of `places` that holds such a document. A passing fault is not taken for absence.
async fn first<T: DeserializeOwned>(
    http: &Http,
    server: &Url,
    mut places: Vec<Url>,
) -> Result<Option<T>, AuthError> {
    places.dedup();
    let mut fault = None;
    for place in places {
        check_reach(server, &place)?;
        match http.get(&place).await {
            Ok(document) => return Ok(Some(document)),
            Err(AuthError::Refused(_) | AuthError::BadAnswer(_)) => {}
            Err(error) => fault = Some(error),
        }
    }
    fault.map_or(Ok(None), Err)
}

fn well_known(site: &Url, before: &str, name: &str, after: &str) -> Url {
    let [before, after] = [before, after].map(|path| path.trim_end_matches('/'));
    let mut url = site.clone();
    url.set_path(&format!("{before}/.well-known/{name}{after}"));
    url.set_query(None);
    url
}

fn check_reach(server: &Url, url: &Url) -> Result<(), AuthError> {
    match (url.scheme(), is_loopback(url)) {
        ("https", false) => Ok(()),
        ("https" | "http", true) if is_loopback(server) => Ok(()),
        _ => {
            let url = printable(url.as_str());
            Err(unusable(format!("it leads to {url}, which lacks https or is on this machine")))
        }
    }
}

/// Whether `server` is `resource` or lies below it.
fn covers(resource: &str, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    Url::parse(resource)
        .is_ok_and(|it| it.origin() == server.origin() && folder(server).starts_with(&folder(&it)))
}

/// One parameter of a `WWW-Authenticate` header, quoted or not.
fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = header;
    loop {
        let (before, after) = rest.split_once('=')?;
        let after = after.trim_start();
        let (value, next) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once([',', ' ']).unwrap_or((after, "")),
        };
        if before.trim_end().rsplit([' ', ',']).next()?.eq_ignore_ascii_case(name) {
            return Some(value);
        }
        rest = next;
    }
}

fn unusable(why: impl Into<String>) -> AuthError {
    AuthError::NoSignIn(why.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_is_read_by_its_parameters() {
        let header =
            r#"Bearer error="no scope=x, sorry",Scope = "a b", resource_metadata=https://a"#;
        assert_eq!(parameter(header, "scope"), Some("a b"));
        assert_eq!(parameter(header, "resource_metadata"), Some("https://a"));
        assert_eq!(parameter(header, "realm"), None);
    }

    #[test]
    fn a_distant_server_leads_only_to_distant_https() {
        let server = Url::parse("https://mcp.example/a/mcp").unwrap();
        let reaches = |url: &str| check_reach(&server, &url.parse().unwrap()).is_ok();
        assert!(reaches("https://login.example/token"));
        for url in ["http://login.example", "https://localhost", "http://[::1]", "file:///a"] {
            assert!(!reaches(url), "{url}");
        }
        assert!(covers("https://mcp.example", &server) && covers(server.as_str(), &server));
        assert!(!covers("https://mcp.example/a/m", &server));
        assert!(!covers("https://mcp.example:8443/a/mcp", &server));
    }
}
