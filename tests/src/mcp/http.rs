//! The scripted MCP server on loopback: streamable HTTP at `/mcp`, the older transport at `/sse`.

use std::collections::BTreeMap;
use std::io;
use std::net::{Shutdown, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use super::Script;
use super::answer::{Kit, Out};
use crate::model::http::Connection;
use crate::model::reply::Plain;

const EVENTS: &str = "text/event-stream";

pub struct HttpServer {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    shared: Arc<Shared>,
}

struct Shared {
    kit: Kit,
    /// The older transport's streams, by session.
    streams: Mutex<Vec<Connection>>,
    headers: Mutex<Vec<BTreeMap<String, String>>>,
    /// The token that it wants, and its `WWW-Authenticate` to anyone without it.
    guard: Mutex<Option<(String, String)>>,
    /// What each post gets until the next `initialize`.
    refusal: Mutex<Option<(u16, String)>>,
}

impl HttpServer {
    pub fn start(script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let origin = format!("http://{}", listener.local_addr().expect("it is bound"));
        let shared = Arc::new(Shared {
            kit: Kit::new(script),
            streams: Mutex::default(),
            headers: Mutex::default(),
            guard: Mutex::default(),
            refusal: Mutex::default(),
        });
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            while let (Ok((stream, _)), Some(shared)) = (listener.accept(), weak.upgrade()) {
                thread::spawn(move || shared.serve(Connection(stream)));
            }
        });
        Self { origin, shared }
    }

    /// The table of settings for the transport at `path`. More keys may follow.
    pub fn toml(&self, name: &str, path: &str) -> String {
        format!("[mcp.{name}]\nurl = \"{}{path}\"\n", self.origin)
    }

    /// From now on, a request without this bearer token gets a 401 with `challenge`.
    pub fn require(&self, token: &str, challenge: &str) {
        *self.shared.guard.lock().expect("no panic") = Some((token.into(), challenge.into()));
    }

    /// Answers each post to `/mcp` like this, until the client opens a new session.
    pub fn turn_away(&self, status: u16, body: &str) {
        *self.shared.refusal.lock().expect("no panic") = Some((status, body.into()));
    }

    /// The values of a header, in lower case, in the requests so far.
    pub fn header(&self, name: &str) -> Vec<String> {
        let requests = self.shared.headers.lock().expect("no panic");
        requests.iter().filter_map(|headers| headers.get(name).cloned()).collect()
    }
}

impl Shared {
    fn serve(&self, connection: Connection) -> io::Result<()> {
        let request = connection.read()?;
        self.headers.lock().expect("no panic").push(request.headers.clone());
        let guard = self.guard.lock().expect("no panic").clone();
        if let Some((token, challenge)) = guard
            && request.headers.get("authorization") != Some(&format!("Bearer {token}"))
        {
            return plain(&connection, 401, ("www-authenticate", &challenge), String::new());
        }
        let status = |status| plain(&connection, status, ("content-type", "text/plain"), "".into());
        match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/mcp") => {
                let message: Value = serde_json::from_slice(&request.body)?;
                let refusal = {
                    let mut refusal = self.refusal.lock().expect("no panic");
                    refusal.take_if(|_| message["method"] == "initialize");
                    refusal.clone()
                };
                if let Some((status, body)) = refusal {
                    let is_json = body.starts_with('{');
                    let kind = if is_json { "application/json" } else { "text/plain" };
                    return plain(&connection, status, ("content-type", kind), body);
                }
                if message.get("id").and(message.get("method")).is_none() {
                    self.kit.receive(&request.body, &drop);
                    return status(202);
                }
                self.answer(&request.body, &connection)
            }
            ("GET", "/sse") => {
                let mut streams = self.streams.lock().expect("no panic");
                connection.start_stream(EVENTS, &[])?;
                let event = format!("event: endpoint\ndata: /post?{}\n\n", streams.len());
                connection.send_event(event.as_bytes())?;
                streams.push(connection);
                Ok(())
            }
            ("POST", "/post") => {
                let session: usize = request.query.parse().map_err(io::Error::other)?;
                status(202)?;
                self.kit.receive(&request.body, &|out| {
                    stream(&self.streams.lock().expect("no panic")[session], out);
                });
                Ok(())
            }
            _ => status(405),
        }
    }

    fn answer(&self, request: &[u8], connection: &Connection) -> io::Result<()> {
        if self.kit.script.silent {
            return io::copy(&mut &connection.0, &mut io::sink()).map(drop);
        }
        if self.kit.script.plain_json {
            self.kit.receive(request, &|out| {
                if let Out::Message(body) = out {
                    let _ = plain(connection, 200, ("content-type", "application/json"), body);
                }
            });
            return Ok(());
        }
        connection.start_stream(EVENTS, &[("mcp-session-id".into(), "one".into())])?;
        self.kit.receive(request, &|out| stream(connection, out));
        connection.end_stream()
    }
}

fn stream(connection: &Connection, out: Out) {
    let _ = match out {
        Out::Message(text) => connection.send_event(format!("data: {text}\n\n").as_bytes()),
        Out::Death => connection.0.shutdown(Shutdown::Both),
    };
}

fn plain(
    connection: &Connection,
    status: u16,
    header: (&str, &str),
    body: String,
) -> io::Result<()> {
    let headers = vec![(header.0.into(), header.1.into())];
    connection.send_plain(&Plain { status, headers, body: body.into_bytes() })
}
