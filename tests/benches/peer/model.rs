//! A Responses server that checks nothing and thinks for no time, so that only the agent is timed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::PATIENCE;

pub(crate) const WORD: &str = "lorem ";

pub(crate) struct Model {
    pub(crate) url: String,
    requests: Receiver<Request>,
}

pub(crate) struct Request {
    /// When its last byte had been read.
    pub(crate) arrived: Instant,
    pub(crate) body: String,
    stream: TcpStream,
}

impl Model {
    pub(crate) fn start() -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            let read = listener.incoming().filter_map(|stream| Request::read(stream.ok()?).ok()?);
            read.map(|request| sender.send(request)).find(Result::is_err)
        });
        Ok(Self { url, requests })
    }

    pub(crate) fn next(&self) -> io::Result<Request> {
        self.requests.recv_timeout(PATIENCE).map_err(io::Error::other)
    }
}

impl Request {
    /// Anything but a request for a completion is answered 404.
    fn read(mut stream: TcpStream) -> io::Result<Option<Self>> {
        stream.set_nodelay(true)?;
        let (mut reader, mut head) = (BufReader::new(&stream), String::new());
        while reader.read_line(&mut head)? > "\r\n".len() {}
        let length = head.lines().find_map(|line| {
            line.to_ascii_lowercase().strip_prefix("content-length:")?.trim().parse().ok()
        });
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let arrived = Instant::now();
        if !head.starts_with("POST /v1/responses ") {
            stream
                .write_all(b"HTTP/1.1 404 No\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")?;
            return Ok(None);
        }
        Ok(Some(Self { arrived, body: String::from_utf8(body).map_err(io::Error::other)?, stream }))
    }

    /// Each delta is a write of its own.
    pub(crate) fn start_text(&mut self, deltas: usize) -> io::Result<()> {
        self.stream.write_all(opening(&message(json!([]))).as_bytes())?;
        let delta = json!({"output_index": 0, "item_id": "msg_1", "delta": WORD});
        let delta = event("output_text.delta", delta);
        (0..deltas).try_for_each(|_| self.stream.write_all(delta.as_bytes()))
    }

    pub(crate) fn answer(mut self, deltas: usize) -> io::Result<()> {
        self.start_text(deltas)?;
        let text = json!([{"type": "output_text", "text": WORD.repeat(deltas)}]);
        self.stream.write_all(ending(&message(text)).as_bytes())
    }

    /// Says when the call was sent.
    pub(crate) fn call(mut self, name: &str, arguments: &Value) -> io::Result<Instant> {
        let id = format!("call_{}", fastrand::u64(..));
        let item = json!({
            "type": "function_call", "id": "fc_1", "call_id": id,
            "name": name, "arguments": arguments.to_string(),
        });
        let reply = opening(&item) + &ending(&item);
        let sent = Instant::now();
        self.stream.write_all(reply.as_bytes()).map(|()| sent)
    }
}

fn message(content: Value) -> Value {
    json!({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
}

fn opening(item: &Value) -> String {
    let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n";
    let created = event("created", json!({"response": {"id": "resp_1"}}));
    [head, &created, &event("output_item.added", json!({"output_index": 0, "item": item}))].concat()
}

fn ending(item: &Value) -> String {
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    let response = json!({"id": "resp_1", "status": "completed", "output": [item], "usage": usage});
    event("output_item.done", json!({"output_index": 0, "item": item}))
        + &event("completed", json!({"response": response}))
}

fn event(kind: &str, mut data: Value) -> String {
    data["type"] = format!("response.{kind}").into();
    format!("event: response.{kind}\ndata: {data}\n\n")
}
