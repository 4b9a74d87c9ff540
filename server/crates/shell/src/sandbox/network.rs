//! The ways out of the sandbox: named hosts through an HTTP proxy, and the host's loopback.
//!
//! The proxy runs outside and trusts nothing that it is sent. It connects only to addresses that
//! it has itself resolved, from a name that it has checked.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use socket2::{SockAddr, Socket};
use tempfile::TempDir;
use url::Url;

const MAX_HEAD: u64 = 64 * 1024;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
pub(super) const ESTABLISHED: &[u8] = b"HTTP/1.1 200 Connection established\r\n\r\n";

type Resolver = fn(&str, u16) -> io::Result<Vec<SocketAddr>>;

/// What the settings let a command connect to.
#[derive(Clone, Debug)]
pub(super) struct Reach {
    loopback: bool,
    /// A name or `*.name`, with its one port if it has one.
    hosts: Vec<(String, Option<u16>)>,
    resolver: Resolver,
}

impl Reach {
    pub(super) fn new(loopback: bool, hosts: &[String]) -> io::Result<Self> {
        let parse = |entry: &String| {
            let (name, port) = match entry.rsplit_once(':').filter(|_| !entry.ends_with(']')) {
                Some((name, port)) => (name, Some(port.parse().ok()?)),
                None => (entry.as_str(), None),
            };
            let (wildcard, name) = name.strip_prefix("*.").map_or(("", name), |rest| ("*.", rest));
            let name = url::Host::parse(name).ok().filter(|_| !name.contains('*'))?;
            Some((format!("{wildcard}{name}"), port))
        };
        let wrong = |entry| {
            io::Error::other(format!(
                "`{entry}` in `[sandbox] hosts` should be like `example.com`, `*.example.com` or `example.com:8443`"
            ))
        };
        Ok(Self {
            loopback,
            hosts: hosts
                .iter()
                .map(|entry| parse(entry).ok_or_else(|| wrong(entry)))
                .collect::<io::Result<_>>()?,
            resolver: |name, port| Ok(format!("{name}:{port}").to_socket_addrs()?.collect()),
        })
    }

    pub(super) fn is_off(&self) -> bool {
        !self.loopback && self.hosts.is_empty()
    }

    pub(super) fn allows_local(&self, port: u16) -> bool {
        self.allows("localhost", port)
    }

    fn allows(&self, host: &str, port: u16) -> bool {
        let matches = |name: &str| {
            name == host
                || is_local(name) && is_local(host)
                || name.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix))
        };
        self.loopback && is_local(host)
            || self
                .hosts
                .iter()
                .any(|(name, only)| matches(name) && only.is_none_or(|only| only == port))
    }

    /// `None` if the host is refused. A name is no licence for this machine or its metadata service.
    fn addresses(&self, host: &str, port: u16) -> Option<io::Result<Vec<SocketAddr>>> {
        if !self.allows(host, port) {
            return None;
        }
        let is_literal = is_local(host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let is_inward = |address: &SocketAddr| match address.ip().to_canonical() {
            IpAddr::V4(ip) => ip.is_loopback() || ip.is_link_local() || ip.is_unspecified(),
            IpAddr::V6(ip) => ip.is_loopback() || ip.is_unicast_link_local() || ip.is_unspecified(),
        };
        match (self.resolver)(host, port) {
            Ok(found) if !is_literal && !self.allows_local(port) && found.iter().any(is_inward) => {
                None
            }
            found => Some(found),
        }
    }
}

fn is_local(host: &str) -> bool {
    matches!(host, "localhost" | "127.0.0.1" | "[::1]")
}

/// Serves one command, and stops accepting when dropped.
#[derive(Debug)]
pub(super) struct Proxy {
    address: SockAddr,
    shared: Arc<Shared>,
    _socket_folder: Option<TempDir>,
}

#[derive(Debug)]
struct Shared {
    reach: Reach,
    refused: OnceLock<String>,
    is_stopped: AtomicBool,
}

impl Proxy {
    pub(super) fn on_loopback(reach: &Reach) -> io::Result<(Self, u16)> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let port = listener.local_addr()?.port();
        Ok((Self::serve(listener.into(), None, reach)?, port))
    }

    pub(super) fn serve(
        listener: Socket,
        socket_folder: Option<TempDir>,
        reach: &Reach,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            reach: reach.clone(),
            refused: OnceLock::new(),
            is_stopped: false.into(),
        });
        let proxy = Self {
            address: listener.local_addr()?,
            shared: shared.clone(),
            _socket_folder: socket_folder,
        };
        thread::Builder::new().spawn(move || {
            while let Ok((client, _)) = listener.accept()
                && !shared.is_stopped.load(Ordering::SeqCst)
            {
                let shared = shared.clone();
                _ = thread::Builder::new().spawn(move || shared.answer(&client));
            }
        })?;
        Ok(proxy)
    }

    /// The first host that was refused.
    pub(super) fn refused(&self) -> Option<String> {
        self.shared.refused.get().cloned()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        // A connection wakes the thread that accepts.
        _ = Socket::new(self.address.domain(), socket2::Type::STREAM, None)
            .and_then(|socket| socket.connect_timeout(&self.address, Duration::from_millis(100)));
    }
}

impl Shared {
    fn answer(&self, mut client: &Socket) -> io::Result<()> {
        let mut reader = BufReader::new(client.take(MAX_HEAD));
        let lines =
            reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
        let head = lines.collect::<io::Result<Vec<_>>>()?;
        let Some(Request { host, port, forward }) = Request::parse(&head) else {
            return refuse(client, "400 Bad Request", "This is the proxy of Cowrite's sandbox.");
        };
        let Some(addresses) = self.reach.addresses(&host, port) else {
            _ = self.refused.set(format!("{host}:{port}"));
            return refuse(
                client,
                "403 Forbidden",
                &format!("Cowrite's sandbox does not allow {host}:{port}."),
            );
        };
        let connect = |address| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).ok();
        let Some(mut server) = addresses.into_iter().flatten().find_map(connect) else {
            return refuse(client, "502 Bad Gateway", &format!("{host}:{port} cannot be reached."));
        };
        match forward {
            Some(head) => server.write_all(head.as_bytes())?,
            None => client.write_all(ESTABLISHED)?,
        }
        server.write_all(reader.buffer())?;
        splice(client, &server.into())
    }
}

struct Request {
    host: String,
    port: u16,
    /// The head to send on, unless the client asked for a tunnel.
    forward: Option<String>,
}

impl Request {
    fn parse(head: &[String]) -> Option<Self> {
        let (first, headers) = head.split_first()?;
        let [method, target, version] = first.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_tunnel = method == "CONNECT";
        let url = Url::parse(&format!("{}{target}", if is_tunnel { "http://" } else { "" }))
            .ok()
            .filter(|url| url.scheme() == "http")?;
        let forward = (!is_tunnel).then(|| {
            use url::Position::{AfterPort, AfterQuery, BeforeHost, BeforePath};
            let is_replaced = |line: &str| {
                ["host:", "connection:", "proxy-"]
                    .iter()
                    .any(|name| line.to_ascii_lowercase().starts_with(name))
            };
            let kept: String = headers
                .iter()
                .filter(|line| !is_replaced(line))
                .flat_map(|line| [line, "\r\n"])
                .collect();
            let (path, host) = (&url[BeforePath..AfterQuery], &url[BeforeHost..AfterPort]);
            format!("{method} {path} {version}\r\nHost: {host}\r\nConnection: close\r\n{kept}\r\n")
        });
        Some(Self { host: url.host_str()?.into(), port: url.port_or_known_default()?, forward })
    }
}

fn refuse(mut client: &Socket, status: &str, why: &str) -> io::Result<()> {
    write!(
        client,
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{why}",
        why.len()
    )
}

/// Copies both ways, until both have ended.
pub(super) fn splice(one: &Socket, other: &Socket) -> io::Result<()> {
    let pour = |mut from: &Socket, mut to: &Socket| {
        _ = to.shutdown(if io::copy(&mut from, &mut to).is_ok() {
            Shutdown::Write
        } else {
            Shutdown::Both
        });
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || pour(one, other))?;
        pour(other, one);
        Ok(())
    })
}

/// The variables that send programs to a proxy on a loopback port.
pub(super) fn proxy_variables(port: u16) -> Vec<(OsString, OsString)> {
    let address = format!("http://127.0.0.1:{port}");
    let values = [
        ("http_proxy", &*address),
        ("https_proxy", &address),
        ("no_proxy", "localhost,127.0.0.1,::1"),
    ];
    let cased = values.into_iter().flat_map(|(name, value)| {
        [(name.into(), value.into()), (name.to_uppercase().into(), value.into())]
    });
    cased.chain([("NODE_USE_ENV_PROXY".into(), "1".into())]).collect()
}

/// The TCP ports that answer on this machine's loopback. Only Linux says.
pub(super) fn listening_ports() -> Vec<u16> {
    const LISTENING: &str = "0A";
    let port = |line: &str| {
        let [_, local, _, LISTENING, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (address, port) = local.split_once(':')?;
        let is_local = address.ends_with("0100007F")
            || matches!(address.trim_start_matches('0'), "" | "1000000");
        u16::from_str_radix(port, 16).ok().filter(|_| is_local)
    };
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
        .map(|table| std::fs::read_to_string(table).unwrap_or_default());
    let mut ports: Vec<u16> =
        tables.iter().flat_map(|table| table.lines()).filter_map(port).collect();
    ports.sort_unstable();
    ports.dedup();
    ports
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reach(hosts: &[&str]) -> io::Result<Reach> {
        Reach::new(false, &hosts.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn a_host_is_matched_by_whole_labels_and_by_port() -> io::Result<()> {
        let reach = reach(&["One.test", "*.two.test", "three.test:8443"])?;
        for (host, port) in [("one.test", 443), ("a.b.two.test", 80), ("three.test", 8443)] {
            assert!(reach.allows(host, port), "{host}");
        }
        for host in [
            "a.one.test",
            "one.test.other.test",
            "two.test",
            "nottwo.test",
            "three.test",
            "localhost",
        ] {
            assert!(!reach.allows(host, 443), "{host}");
        }
        Ok(())
    }

    #[test]
    fn an_entry_that_is_no_host_is_an_error() {
        for entry in ["https://one.test", "*", "", "one.test/path", "one.test:web"] {
            assert!(
                reach(&[entry]).is_err_and(|error| error.to_string().contains("[sandbox] hosts")),
                "{entry}"
            );
        }
    }

    #[test]
    fn a_named_host_must_not_resolve_to_this_machine() -> io::Result<()> {
        let mut reach = reach(&["*.test"])?;
        reach.resolver = |name, port| {
            let ip = if name == "inward.test" { "::ffff:127.0.0.1" } else { "192.0.2.1" };
            Ok(vec![SocketAddr::new(ip.parse().map_err(io::Error::other)?, port)])
        };
        assert!(reach.addresses("outward.test", 80).is_some());
        assert!(reach.addresses("inward.test", 80).is_none());
        Ok(())
    }

    #[test]
    fn a_request_goes_on_under_the_name_that_was_checked() {
        let head =
            ["GET http://one.test@two.test:81/a?b HTTP/1.1", "host: three.test", "Accept: */*"];
        let request = Request::parse(&head.map(Into::into)).expect("a request");
        assert_eq!((request.host.as_str(), request.port), ("two.test", 81));
        let sent =
            "GET /a?b HTTP/1.1\r\nHost: two.test:81\r\nConnection: close\r\nAccept: */*\r\n\r\n";
        assert_eq!(request.forward.as_deref(), Some(sent));
    }
}
