//! An MCP server behind OAuth, with its strict authorisation server, on one loopback port.
//!
//! It speaks streamable HTTP at `/mcp` and `/other`, and the older transport at `/sse`. A code or a
//! refresh token works once. [`State::documents`] adds to what it serves, as for a registry.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::model::http::{Connection, Incoming};

type Fields = BTreeMap<String, String>;

const CLIENT: &str = "client-1";
const CLIENT_SECRET: &str = "client-secret-0001";

pub struct ProtectedServer {
    pub origin: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// What a GET of each path, or path and query, is answered with.
    pub documents: BTreeMap<String, Value>,
    /// Whether a 401 leaves out where the metadata is.
    pub is_terse: bool,
    /// If set, clients get a secret, and must send it this way.
    pub secret_method: Option<&'static str>,
    pub expires_in: Option<Value>,
    pub granted_scope: Value,
    /// Whether `refresh_token` is an empty string.
    pub is_refresh_blank: bool,
    /// The tokens that work now.
    pub access: Option<String>,
    pub refresh: Option<String>,
    pub refreshes: usize,
    /// Each request's path, with its `Authorization` header.
    pub seen: Vec<(String, Option<String>)>,
    issued: usize,
    redirect: Option<String>,
    asked: Fields,
    events: Option<TcpStream>,
}

impl ProtectedServer {
    pub const RESOURCE: &str = "/.well-known/oauth-protected-resource";
    pub const ISSUER: &str = "/.well-known/oauth-authorization-server/tenant";

    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let origin = format!("http://{}", listener.local_addr().expect("a bound port"));
        let at = |path| format!("{origin}/{path}");
        let resource = json!({
            "resource": origin,
            "authorization_servers": [at("tenant")],
            "scopes_supported": ["read", "write"],
        });
        let issuer = json!({
            "issuer": at("tenant"),
            "authorization_endpoint": at("authorise"),
            "token_endpoint": at("token"),
            "registration_endpoint": at("register"),
            "revocation_endpoint": at("revoke"),
            "code_challenge_methods_supported": ["S256"],
        });
        let documents = [(Self::RESOURCE.into(), resource), (Self::ISSUER.into(), issuer)].into();
        let state = Arc::new(Mutex::new(State { documents, ..State::default() }));
        let server = Self { origin: origin.clone(), state: Arc::clone(&state) };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, origin) = (Arc::clone(&state), origin.clone());
                std::thread::spawn(move || {
                    let connection = Connection(stream);
                    let request = connection.read()?;
                    state.lock().expect("no handler panics").serve(&request, connection.0, &origin)
                });
            }
        });
        server
    }

    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        change(&mut self.state.lock().expect("no handler panics"))
    }

    /// The user agrees at `url`. Returns where the browser is sent.
    #[track_caller]
    pub fn approve(&self, url: &str) -> Url {
        let url = Url::parse(url).expect("an address");
        let asked: Fields = url.query_pairs().into_owned().collect();
        let fixed = ["response_type", "client_id", "code_challenge_method"].map(|it| &*asked[it]);
        assert_eq!((url.path(), fixed), ("/authorise", ["code", CLIENT, "S256"]));
        let registered = self.with(|state| state.redirect.clone());
        assert!(registered.is_none_or(|registered| registered == asked["redirect_uri"]));
        let answer = [("code", "code-0001"), ("state", &asked["state"])];
        let redirect = Url::parse_with_params(&asked["redirect_uri"], answer);
        self.with(|state| state.asked = asked);
        redirect.expect("a redirect address")
    }
}

impl State {
    fn serve(&mut self, request: &Incoming, mut stream: TcpStream, origin: &str) -> io::Result<()> {
        let given = request.headers.get("authorization");
        self.seen.push((request.path.clone(), given.cloned()));
        let json: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let form: Fields = form_urlencoded::parse(&request.body).into_owned().collect();
        let is_allowed =
            self.access.as_ref().is_some_and(|it| given == Some(&format!("Bearer {it}")));
        let mut head = String::new();
        let (status, body) = match (&*request.method, &*request.path) {
            ("POST", "/sse") => (405, None),
            (_, "/mcp" | "/other" | "/sse" | "/messages") if !is_allowed => {
                let metadata = format!("{origin}{}", ProtectedServer::RESOURCE);
                let hints = format!(" scope=\"read\", resource_metadata=\"{metadata}\"");
                let hints = if self.is_terse { "" } else { &hints };
                head = format!("www-authenticate: Bearer{hints}\r\n");
                (401, None)
            }
            ("GET", "/sse") => {
                write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
                write!(stream, "event: endpoint\ndata: /messages\n\n")?;
                self.events = Some(stream);
                return Ok(());
            }
            ("POST", "/messages") => {
                if let Some((events, reply)) = self.events.as_mut().zip(reply(&json)) {
                    write!(events, "data: {reply}\n\n")?;
                }
                (202, None)
            }
            ("POST", "/mcp" | "/other") => reply(&json).map_or((202, None), |it| (200, Some(it))),
            (_, "/mcp" | "/other") => (405, None),
            ("POST", "/register") => {
                self.redirect = json["redirect_uris"][0].as_str().map(str::to_owned);
                let client = json!({
                    "client_id": CLIENT,
                    "client_secret": self.secret_method.map(|_| CLIENT_SECRET),
                    "token_endpoint_auth_method": self.secret_method.unwrap_or("none"),
                });
                (201, Some(client))
            }
            ("POST", "/token") => match self.grant(&form, given) {
                Some(tokens) => (200, Some(tokens)),
                None => (400, Some(json!({"error": "invalid_grant"}))),
            },
            ("POST", "/revoke") => {
                self.refresh.take_if(|token| form.get("token") == Some(token));
                (200, None)
            }
            (_, path) => {
                let exact = self.documents.get(&format!("{path}?{}", request.query));
                exact.or(self.documents.get(path)).map_or((404, None), |it| (200, Some(it.clone())))
            }
        };
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        head += &format!("content-type: application/json\r\ncontent-length: {}", body.len());
        write!(stream, "HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{head}\r\n\r\n{body}")
    }

    fn grant(&mut self, form: &Fields, header: Option<&String>) -> Option<Value> {
        let basic =
            format!("Basic {}", BASE64_STANDARD.encode(format!("{CLIENT}:{CLIENT_SECRET}")));
        let is_client = match self.secret_method {
            Some("client_secret_basic") => header == Some(&basic),
            Some(_) => form.get("client_secret")? == CLIENT_SECRET,
            None => header.is_none() && !form.contains_key("client_secret"),
        };
        let is_same = |key| form.get(key).is_some_and(|it| Some(it) == self.asked.get(key));
        (is_client && is_same("client_id") && is_same("resource")).then_some(())?;
        if form.get("grant_type")? == "refresh_token" {
            self.refreshes += 1;
            self.refresh.take_if(|token| form.get("refresh_token") == Some(token))?;
        } else {
            is_same("redirect_uri").then_some(())?;
            let proof = digest(&SHA256, form.get("code_verifier")?.as_bytes());
            let challenge = self.asked.remove("code_challenge")?;
            (challenge == BASE64_URL_SAFE_NO_PAD.encode(proof)).then_some(())?;
        }
        self.issued += 1;
        self.access = Some(format!("mcp-access-{:04}", self.issued));
        self.refresh = Some(format!("mcp-refresh-{:04}", self.issued));
        Some(json!({
            "access_token": self.access,
            "refresh_token": if self.is_refresh_blank { Some("") } else { self.refresh.as_deref() },
            "token_type": "Bearer",
            "expires_in": self.expires_in.take(),
            "scope": self.granted_scope,
        }))
    }
}

fn reply(request: &Value) -> Option<Value> {
    let id = request.get("id")?;
    let result = match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "protected", "version": "1"},
        }),
        "tools/list" => json!({"tools": [
            {"name": "whoami", "description": "Names the user", "inputSchema": {"type": "object"}},
        ]}),
        "tools/call" => json!({"content": [{"type": "text", "text": "the user"}]}),
        _ => {
            let error = json!({"code": -32601, "message": "No such method"});
            return Some(json!({"jsonrpc": "2.0", "id": id, "error": error}));
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}
