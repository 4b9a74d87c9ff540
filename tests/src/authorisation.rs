//! A strict authorisation server on loopback, for Sign in with ChatGPT and OpenRouter's PKCE.
//!
//! The test plays the user: [`AuthorisationServer::approve`] gives the address to which the browser
//! would be sent, and [`visit`] goes there. A malformed address fails the test. A code or a refresh
//! token works once.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair, RsaPublicKeyComponents};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

pub const ACCOUNT: &str = "user@example.com";
pub const OPENROUTER_KEY: &str = "sk-or-v1-issued-0123456789";
const RESOURCE: &str = "https://api.openai.com/v1";
const SCOPE: &str = "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct";

type Fields = BTreeMap<String, String>;

pub struct AuthorisationServer(Arc<Shared>);

struct Shared {
    address: String,
    state: Mutex<State>,
    changed: Condvar,
}

/// How the server behaves, and what it has seen.
#[derive(Default)]
pub struct State {
    /// Fields that replace those of a token answer, such as `expires_in` or `scope`.
    pub answer: Value,
    /// Claims that replace those of the ID token.
    pub claims: Value,
    pub spoils_signature: bool,
    /// The status and body for every POST.
    pub failure: Option<(u16, Value)>,
    /// While set, a refresh is carried out but not answered.
    pub holds_refresh: bool,
    /// The one that works now.
    pub refresh_token: Option<String>,
    /// Requests, whether granted or not.
    pub refreshes: usize,
    pub registrations: usize,
    issued: usize,
    approvals: usize,
    codes: BTreeMap<String, Fields>,
    is_stopped: bool,
}

impl AuthorisationServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("a bound port").to_string();
        let shared = Arc::new(Shared { address, state: Mutex::default(), changed: Condvar::new() });
        let server = Self(shared.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.state().is_stopped) {
                let shared = shared.clone();
                std::thread::spawn(move || shared.serve(&stream));
            }
        });
        server
    }

    /// The settings that send both sign-ins here.
    pub fn settings_toml(&self) -> String {
        format!("[sign_in]\nchatgpt_issuer = \"{0}\"\nopenrouter_url = \"{0}\"\n", self.0.issuer())
    }

    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.0.state());
        self.0.changed.notify_all();
        outcome
    }

    #[track_caller]
    pub fn wait_for_refreshes(&self, count: usize) {
        let limit = Duration::from_secs(60);
        let waited =
            self.0.changed.wait_timeout_while(self.0.state(), limit, |it| it.refreshes < count);
        let timed_out = waited.expect("no handler panics").1.timed_out();
        assert!(!timed_out, "refresh {count} never came");
    }

    /// The `number`th access token that the server gives out, counted from 1.
    pub fn access_token(number: usize) -> String {
        format!("access-token-{number:04}")
    }

    /// The user agrees at `url`. Returns where the browser is sent.
    #[track_caller]
    pub fn approve(&self, url: &str) -> Url {
        let url = Url::parse(url).expect("an address");
        assert_eq!(url.origin().ascii_serialization(), self.0.issuer());
        let mut asked: Fields = url.query_pairs().into_owned().collect();
        assert_eq!(asked["code_challenge_method"], "S256");
        let mut state = self.0.state();
        state.approvals += 1;
        let code = format!("code-{:04}", state.approvals);
        let mut answer = vec![("code", code.clone())];
        let back = if url.path() == "/auth" {
            "callback_url"
        } else {
            assert_eq!(url.path(), "/api/accounts/authorize");
            let fixed = ["response_type", "resource", "scope"].map(|name| asked[name].as_str());
            assert_eq!(fixed, ["code", RESOURCE, SCOPE]);
            assert!(asked["ext_agent_host_id"].starts_with("urn:uuid:"));
            assert!(asked["redirect_uri"].ends_with("/auth/callback"));
            assert!(asked["nonce"].len() >= 32 && asked["state"].len() >= 32);
            let is_new = asked["client_id"] == "dynamic_agent_client";
            assert_eq!(asked.contains_key("agent_name_hint"), is_new);
            if is_new {
                state.registrations += 1;
                asked.insert("client_id".into(), state.client_id());
                answer.push(("client_id", state.client_id()));
            }
            assert_eq!(asked["client_id"], state.client_id());
            answer.push(("state", asked["state"].clone()));
            "redirect_uri"
        };
        let redirect = Url::parse_with_params(&asked[back], answer).expect("a redirect address");
        assert_eq!(redirect.host_str(), Some("127.0.0.1"));
        state.codes.insert(code, asked);
        redirect
    }

    /// Approves at `url` and follows the redirect. Returns what the browser gets.
    #[track_caller]
    pub fn browse(&self, url: &str) -> String {
        visit(&self.approve(url))
    }
}

impl Drop for AuthorisationServer {
    fn drop(&mut self) {
        if let Ok(mut state) = self.0.state.lock() {
            (state.is_stopped, state.holds_refresh) = (true, false);
        }
        self.0.changed.notify_all();
        // Wakes the accepting thread.
        let _ = TcpStream::connect(&self.0.address);
    }
}

/// A browser's GET of a loopback address. Returns the whole response.
#[track_caller]
pub fn visit(url: &Url) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", url.port().expect("a port")))
        .expect("Cowrite listens for the redirect");
    let (target, mut response) = (&url[url::Position::BeforePath..], String::new());
    write!(stream, "GET {target} HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n")
        .and_then(|()| stream.read_to_string(&mut response))
        .expect("Cowrite answers the browser");
    response
}

impl Shared {
    fn issuer(&self) -> String {
        format!("http://{}", self.address)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no handler panics")
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            let mut fields = head.iter().filter_map(|line| line.split_once(": "));
            fields.find(|field| field.0.eq_ignore_ascii_case(name)).map_or("", |field| field.1)
        };
        let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let request = head.first().map_or("", |line| line.trim_end_matches(" HTTP/1.1"));
        let fields = match (request.ends_with("/auth/keys"), header("content-type")) {
            (true, "application/json") => serde_json::from_slice(&body)?,
            (false, "application/x-www-form-urlencoded") => {
                form_urlencoded::parse(&body).into_owned().collect()
            }
            _ => Fields::new(),
        };
        let (status, body) = self.answer(request, &fields);
        let body = body.to_string();
        let head = format!("HTTP/1.1 {status} Scripted\r\nconnection: close");
        write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    }

    fn answer(&self, request: &str, fields: &Fields) -> (u16, Value) {
        let (mut state, issuer) = (self.state(), self.issuer());
        let field = |name: &str| fields.get(name).map_or("", String::as_str);
        let is_refresh = field("grant_type") == "refresh_token";
        state.refreshes += usize::from(is_refresh);
        self.changed.notify_all();
        if let Some(failure) = state.failure.clone().filter(|_| request.starts_with("POST")) {
            return failure;
        }
        let asked = state.codes.remove(field("code")).filter(|asked| {
            let digest =
                ring::digest::digest(&ring::digest::SHA256, field("code_verifier").as_ref());
            asked["code_challenge"] == BASE64.encode(digest)
        });
        let is_client = field("client_id") == state.client_id();
        let granted = match request {
            "GET /.well-known/openid-configuration" => Some(json!({
                "issuer": issuer,
                "jwks_uri": format!("{issuer}/keys"),
                "revocation_endpoint": format!("{issuer}/revoke"),
            })),
            "GET /keys" => {
                let key = RsaPublicKeyComponents::<Vec<u8>>::from(signing_key().public());
                let (n, e) = (BASE64.encode(key.n), BASE64.encode(key.e));
                Some(json!({"keys": [{"kty": "RSA", "kid": "test", "n": n, "e": e}]}))
            }
            "POST /api/v1/auth/keys" => asked
                .filter(|_| field("code_challenge_method") == "S256")
                .map(|_| json!({"key": OPENROUTER_KEY})),
            "POST /revoke" if is_client => {
                state.refresh_token.take_if(|token| token == field("token")).map(|_| json!({}))
            }
            "POST /api/accounts/oauth/token" if is_client && field("resource") == RESOURCE => {
                if is_refresh {
                    let spent = state.refresh_token.take_if(|it| it == field("refresh_token"));
                    spent.map(|_| state.issue(None))
                } else {
                    asked
                        .filter(|_| field("grant_type") == "authorization_code")
                        .filter(|asked| asked.get("redirect_uri") == fields.get("redirect_uri"))
                        .map(|asked| state.id_token(&issuer, &asked["nonce"]))
                        .map(|id_token| state.issue(Some(id_token)))
                }
            }
            _ => return (400, json!({"error": "invalid_request"})),
        };
        drop(self.changed.wait_while(state, |state| is_refresh && state.holds_refresh));
        granted.map_or((400, json!({"error": "invalid_grant"})), |body| (200, body))
    }
}

impl State {
    fn client_id(&self) -> String {
        format!("client-{}", self.registrations)
    }

    fn issue(&mut self, id_token: Option<String>) -> Value {
        self.issued += 1;
        self.refresh_token = Some(format!("refresh-token-{:04}", self.issued));
        let answer = json!({
            "token_type": "Bearer",
            "access_token": AuthorisationServer::access_token(self.issued),
            "refresh_token": self.refresh_token,
            "id_token": id_token,
            "expires_in": 3600,
            "scope": SCOPE,
        });
        overlaid(answer, &self.answer)
    }

    fn id_token(&self, issuer: &str, nonce: &str) -> String {
        let now = UNIX_EPOCH.elapsed().expect("it is after 1970").as_secs();
        let claims = json!({
            "iss": issuer, "aud": [self.client_id()], "sub": "user-1", "email": ACCOUNT,
            "nonce": nonce, "iat": now, "exp": now + 3600,
        });
        let parts = [json!({"alg": "RS256", "kid": "test"}), overlaid(claims, &self.claims)];
        let signed = parts.map(|part| BASE64.encode(part.to_string())).join(".");
        let (random, mut signature) = (ring::rand::SystemRandom::new(), [0; 256]);
        signing_key()
            .sign(&RSA_PKCS1_SHA256, &random, signed.as_bytes(), &mut signature)
            .expect("the key has 2048 bits");
        signature[255] ^= u8::from(self.spoils_signature);
        format!("{signed}.{}", BASE64.encode(signature))
    }
}

fn overlaid(mut base: Value, changes: &Value) -> Value {
    for (name, value) in changes.as_object().into_iter().flatten() {
        base[name] = value.clone();
    }
    base
}

/// Made with `openssl genpkey` for these tests. It guards nothing.
fn signing_key() -> RsaKeyPair {
    RsaKeyPair::from_pkcs8(include_bytes!("../fixtures/test-only-rsa.der")).expect("an RSA key")
}
