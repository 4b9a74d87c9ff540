//! Just enough HTTP/1.1 for one request on a connection, with control over every byte sent.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

use super::reply::{Header, Plain};

pub(crate) struct Incoming {
    pub(crate) method: String,
    /// Without the query.
    pub(crate) path: String,
    pub(crate) query: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

pub(crate) struct Connection(pub(crate) TcpStream);

impl Connection {
    pub(crate) fn read(&self) -> io::Result<Incoming> {
        let mut reader = BufReader::new(&self.0);
        let mut lines = reader.by_ref().lines();
        let first = lines.next().ok_or(ErrorKind::UnexpectedEof)??;
        let mut words = first.split(' ');
        let (method, target) = words.next().zip(words.next()).ok_or(ErrorKind::InvalidData)?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let [method, path, query] = [method, path, query].map(str::to_owned);
        let mut headers = BTreeMap::new();
        while let Some((name, value)) =
            lines.next().ok_or(ErrorKind::UnexpectedEof)??.split_once(':')
        {
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        let length = headers.get("content-length").and_then(|length| length.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        Ok(Incoming { method, path, query, headers, body })
    }

    pub(crate) fn send_plain(&self, Plain { status, headers, body }: &Plain) -> io::Result<()> {
        let headers = header_lines(headers);
        let head = format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{headers}");
        let head = format!("{head}content-length: {}\r\n\r\n", body.len());
        self.send(&[head.as_bytes(), body.as_slice()].concat())
    }

    pub(crate) fn start_stream(&self, content_type: &str, headers: &[Header]) -> io::Result<()> {
        self.0.set_nodelay(true)?;
        let head = format!(
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: {content_type}\r\n{}\
             transfer-encoding: chunked\r\n\r\n",
            header_lines(headers)
        );
        self.send(head.as_bytes())
    }

    /// The chunks ignore the bounds of lines and of characters.
    pub(crate) fn send_event(&self, event: &[u8]) -> io::Result<()> {
        let mut bytes = Vec::new();
        for chunk in event.chunks((event.len() / 4).max(13)) {
            write!(bytes, "{:x}\r\n", chunk.len())?;
            bytes.extend(chunk.iter().chain(b"\r\n"));
        }
        self.send(&bytes)
    }

    pub(crate) fn end_stream(&self) -> io::Result<()> {
        self.send(b"0\r\n\r\n")
    }

    pub(crate) fn is_closed(&self) -> bool {
        let peeked = self.0.set_nonblocking(true).and_then(|()| self.0.peek(&mut [0]));
        let is_open = peeked.map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |n| n > 0);
        self.0.set_nonblocking(false).is_err() || !is_open
    }

    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.0).write_all(bytes)
    }
}

fn header_lines(headers: &[Header]) -> String {
    headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect()
}
