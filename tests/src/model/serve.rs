//! The life of one request: route it, judge it, pick its reply, send that.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::Value;

use super::http::{Connection, Incoming};
use super::reply::{Ending, Frame, Instead, Plain, Wait};
use super::rules::{Checked, Issued, require};
use super::{Dialect, Reply, Request, Shared, rules};

pub(super) fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    for stream in listener.incoming().flatten() {
        if shared.lock().stopped {
            return;
        }
        let shared = Arc::clone(shared);
        // A client may hang up at any moment: that is how it cancels.
        std::thread::spawn(move || serve(&Connection(stream), &shared).ok());
    }
}

fn serve(connection: &Connection, shared: &Shared) -> io::Result<()> {
    let incoming = connection.read()?;
    let mut dialects = Dialect::ALL.iter().copied();
    let dialect = (dialects.clone())
        .find(|dialect| incoming.method == "POST" && (dialect.wire().completes)(&incoming.path));
    let refuse = |status, reason: String| {
        let response = (dialect.unwrap_or(Dialect::Chat).wire().error)(status, &reason);
        shared.lock().refusals.push(reason);
        connection.send_plain(&response)
    };
    let Some(dialect) = dialect else {
        return match dialects.find_map(|dialect| (dialect.wire().look_up)(&incoming)) {
            Some(answer) => connection.send_plain(&answer),
            None => refuse(404, format!("no route for {} {}", incoming.method, incoming.path)),
        };
    };
    let key = shared.lock().key.clone();
    if key.is_some_and(|key| !carries_key(&incoming, dialect, &key)) {
        return refuse(401, "the key is missing or wrong".to_owned());
    }
    let judged = judge(incoming, dialect, &shared.lock().issued);
    let request = match judged {
        Ok(request) => request,
        Err(reason) => return refuse(400, reason),
    };
    let Some(reply) = pick_reply(&request, shared) else {
        return refuse(400, format!("no reply is scripted for {:?}", request.turns.last()));
    };
    let mut plain: Plain = match &reply.instead {
        Some(Instead::Error(status, message)) => (dialect.wire().error)(*status, message),
        Some(Instead::Plain(plain)) => plain.clone(),
        None => return stream(connection, &reply, &request, shared),
    };
    plain.headers.extend(reply.headers);
    connection.send_plain(&plain)
}

fn carries_key(incoming: &Incoming, dialect: Dialect, key: &str) -> bool {
    let header = |name: &str| incoming.headers.get(name).map(String::as_str);
    header("authorization") == Some(&format!("Bearer {key}"))
        || dialect.wire().key_header.and_then(header) == Some(key)
}

fn judge(incoming: Incoming, dialect: Dialect, issued: &Issued) -> Checked<Request> {
    let content_type = incoming.headers.get("content-type");
    require!(content_type.is_some_and(|kind| kind == "application/json"), "wrong content-type");
    let body: Value = serde_json::from_slice(&incoming.body)
        .map_err(|error| format!("the body is not JSON: {error}"))?;
    let mut request = Request {
        dialect,
        model: body["model"].as_str().unwrap_or_default().to_owned(),
        path: incoming.path,
        query: incoming.query,
        headers: incoming.headers,
        body,
        system: String::new(),
        tools: Vec::new(),
        turns: Vec::new(),
    };
    (dialect.wire().read)(&mut request, issued)?;
    rules::check(&request, issued)?;
    Ok(request)
}

fn pick_reply(request: &Request, shared: &Shared) -> Option<Reply> {
    let mut state = shared.lock();
    state.requests.push(request.clone());
    let (scripted, responder) = (state.script.pop_front(), state.responder.clone());
    drop(state);
    shared.changed.notify_all();
    scripted.or_else(|| responder.map(|respond| respond(request)))
}

fn stream(
    connection: &Connection,
    reply: &Reply,
    request: &Request,
    shared: &Shared,
) -> io::Result<()> {
    let wire = request.dialect.wire();
    let frames = (wire.render)(reply, request, &mut shared.lock().issued);
    connection.start_stream(wire.content_type, &reply.headers)?;
    for frame in frames {
        match frame {
            Frame::Event(event) => connection.send_event(event.as_bytes())?,
            Frame::Bytes(bytes) => connection.send_event(&bytes)?,
            Frame::Wait(Wait::Pause(duration)) => std::thread::sleep(duration),
            Frame::Wait(Wait::Gate(gate)) => {
                if !gate.hold(|| connection.is_closed() || shared.lock().stopped) {
                    return Ok(());
                }
            }
        }
    }
    if reply.ending == Ending::Cut { Ok(()) } else { connection.end_stream() }
}
