//! Why a fetch or a search failed. The model reads these unmarked, so none quotes a server freely.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebError {
    #[error("That is not a URL: {0}. Give a whole one, such as https://example.com/page.")]
    Malformed(url::ParseError),
    #[error("Refused: only URLs that start with http:// or https:// are fetched.")]
    Scheme,
    #[error("Refused: the URL holds a user name or a password, and no credentials are sent.")]
    Credentials,
    #[error(
        "Refused: {authority} leads to {kind} address. If it is the user's own server, they can \
         name it in their config.toml, under [web]: hosts = [\"{authority}\"]"
    )]
    NotPublic { authority: String, kind: &'static str },
    #[error("Could not reach {host}: {cause}. Check the address, and that the server is running.")]
    Unreachable { host: String, cause: String },
    #[error(
        "Could not reach {host}: {cause}. The environment's proxy is not used; if this network \
         needs one, the user can set `proxy` under [web] in their config.toml."
    )]
    UnreachableDirectly { host: String, cause: String },
    #[error("{host} gave no answer within {seconds} seconds. Try again later.")]
    Silent { host: String, seconds: u64 },
    #[error("The server kept redirecting. The page may need cookies, which are never sent.")]
    RedirectLoop,
    #[error("The server redirected to something that is not a usable http or https URL.")]
    BadRedirect,
    #[error(
        "The answer is binary, such as an image, a PDF or an archive. Look for a text version."
    )]
    Binary,
    #[error("The page could not be turned into Markdown. Look for a plain text version.")]
    Unreadable,
    #[error(
        "The SearXNG at {0} refuses to answer in JSON. Add `json` to `search.formats` in its \
         settings.yml."
    )]
    SearchForbidden(String),
    #[error("The SearXNG at {0} is limiting requests. Try later, or turn its limiter off.")]
    SearchLimited(String),
    #[error(
        "{host} answered with status {status} and no SearXNG results. Check `search_url` under \
         [web] in config.toml."
    )]
    NotSearxng { host: String, status: u16 },
    #[error("SearXNG found nothing, and {0} of its engines failed. Try again later.")]
    EnginesFailed(usize),
}
