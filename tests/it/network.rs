//! Custom headers, proxies and private certificate authorities, over real TLS on loopback.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

/// `me:s3cret`, as a proxy receives it.
const PROXY_LOGIN: &str = "Basic bWU6czNjcmV0";

fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let port = listener.local_addr().expect("an address").port();
    // A client that refuses the certificate hangs up.
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream))));
    port
}

fn read_head(stream: &mut impl Read) -> io::Result<String> {
    let (mut head, mut byte) = (String::new(), [0]);
    while !head.ends_with("\r\n\r\n") {
        stream.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    Ok(head)
}

/// Puts TLS before the model server, with a certificate from the new authority `~/ca.pem`.
fn tls_server(world: &World) -> u16 {
    let common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for arguments in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=model -keyout model.key -out model.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1,DNS:model.localhost \
         -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth",
    ] {
        let mut openssl = world.command("openssl");
        openssl.current_dir(world.home()).args(common.split(' ').chain(arguments.split(' ')));
        let output = openssl.output().expect("openssl is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let certificate = CertificateDer::from_pem_file(world.home().join("model.pem"));
    let key = PrivateKeyDer::from_pem_file(world.home().join("model.key"));
    #[allow(deprecated, reason = "ring is the provider that the product compiles")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let versions =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = (versions.expect("TLS versions").with_no_client_auth())
        .with_single_cert(vec![certificate.expect("a certificate")], key.expect("a key"));
    let (config, model) = (Arc::new(config.expect("a matching key")), world.model.port());
    listen(move |stream| {
        let connection = ServerConnection::new(config.clone()).map_err(io::Error::other)?;
        let mut client = StreamOwned::new(connection, stream);
        let head = read_head(&mut client)?;
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.and_then(|length| length.parse().ok()).unwrap_or(0);
        let mut server = TcpStream::connect(("127.0.0.1", model))?;
        io::copy(&mut head.as_bytes().chain((&mut client).take(length)), &mut server)?;
        io::copy(&mut server, &mut client)?;
        client.flush()
    })
}

/// A proxy that wants a password, and joins every tunnel to `target`. Reports their destinations.
fn proxy(target: u16) -> (u16, mpsc::Receiver<String>) {
    let (report, tunnels) = mpsc::channel();
    let port = listen(move |mut client| {
        let head = read_head(&mut client)?;
        if !head.contains(PROXY_LOGIN) {
            return client.write_all(b"HTTP/1.1 407 Who\r\ncontent-length: 0\r\n\r\n");
        }
        let _ = report.send(head.split(' ').take(2).collect::<Vec<_>>().join(" "));
        let mut server = TcpStream::connect(("127.0.0.1", target))?;
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client).map(drop)
    });
    (port, tunnels)
}

fn configure(world: &World, base_url: &str, keys: &str) {
    world.replace_config(&format!(
        "model = 'own/small'\nretry.first_delay_ms = 1\n\
         [providers.own]\nbase_url = '{base_url}'\nmodels = ['small']\n{keys}"
    ));
}

#[track_caller]
fn assert_answers(world: &World) {
    world.model.script([Reply::text("hello")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("go");
    assert_eq!(session.story(), ["user: go", "agent: hello"]);
}

/// The error of a prompt, which must come with no retry.
#[track_caller]
fn failure(world: &World) -> String {
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let message = session.start("go").error().message;
    assert_eq!(session.story(), ["user: go"]);
    message
}

#[test]
fn a_private_authority_is_trusted_only_once_it_is_named() {
    let world = World::new();
    let base_url = format!("https://127.0.0.1:{}/v1", tls_server(&world));
    configure(&world, &base_url, "");
    assert_contains!(failure(&world), "ca_file");
    assert!(world.model.requests().is_empty());

    configure(&world, &base_url, "ca_file = '~/ca.pem'");
    assert_answers(&world);

    let stranger = World::new();
    configure(
        &world,
        &format!("https://127.0.0.1:{}/v1", tls_server(&stranger)),
        "ca_file = '~/ca.pem'",
    );
    assert_contains!(failure(&world), "invalid peer certificate");
}

#[test]
fn a_providers_proxy_carries_its_requests_and_its_password_is_never_shown() {
    let world = World::new();
    let server = tls_server(&world);
    let (proxy, tunnels) = proxy(server);
    let through = |password: &str| {
        let keys =
            format!("ca_file = '~/ca.pem'\nproxy = 'http://me:{password}@127.0.0.1:{proxy}'");
        configure(&world, &format!("https://127.0.0.1:{server}/v1"), &keys);
    };
    through("mistyped");
    let message = failure(&world);
    assert_contains!(message, "proxy");
    assert!(!message.contains("mistyped"));

    through("s3cret");
    assert_answers(&world);
    assert_eq!(tunnels.try_recv().unwrap(), format!("CONNECT 127.0.0.1:{server}"));
    assert!(!world.model.last_request().headers.contains_key("proxy-authorization"));
}

#[test]
fn the_environments_proxy_serves_all_but_loopback() {
    let world = World::new();
    let server = tls_server(&world);
    let (proxy, tunnels) = proxy(server);
    let world = world.with_env("HTTPS_PROXY", format!("http://me:s3cret@127.0.0.1:{proxy}"));
    configure(&world, &format!("https://127.0.0.1:{server}/v1"), "ca_file = '~/ca.pem'");
    assert_answers(&world);
    assert!(tunnels.try_recv().is_err());

    configure(&world, &format!("https://model.localhost:{server}/v1"), "ca_file = '~/ca.pem'");
    assert_answers(&world);
    assert_eq!(tunnels.try_recv().unwrap(), format!("CONNECT model.localhost:{server}"));
}

#[test]
fn custom_headers_are_sent_and_their_secrets_kept() {
    let secret = "gateway-0123456789-abcdef";
    let world = World::new().with_env("GATE", secret).with_files([("a.txt", secret)]);
    let headers = "headers = { X-Team = 'core', X-Gateway-Token = 'Bearer ${GATE}!' }";
    configure(&world, &world.model.base_url(), headers);
    let read = Reply::call("read_file", json!({"path": "a.txt"}));
    world.model.script([read, Reply::status(400, &format!("{secret} is odd"))]);
    let message = world.editor(Profile::Zed).new_session().start("go").error().message;

    let request = world.model.last_request();
    assert_eq!(request.headers["x-team"], "core");
    assert_eq!(request.headers["x-gateway-token"], format!("Bearer {secret}!"));
    assert!(!request.last_tool_result().contains(secret));
    assert!(message.contains("is odd") && !message.contains(secret), "{message}");
}

#[cfg(unix)]
#[test]
fn a_command_can_be_given_a_headers_variable_unless_it_is_a_secret() {
    let world = World::new().with_env("GATE", "hidden").with_env("TEAM", "core");
    let headers = "headers = { X-Team = '${TEAM}', X-Gateway-Token = '${GATE}' }";
    configure(
        &world,
        &world.model.base_url(),
        &format!("{headers}\n[commands]\nenv = ['TEAM', 'GATE']"),
    );
    let echo = Reply::call("exec", json!({"command": "echo \"[$TEAM/$GATE]\""}));
    world.model.script([echo, Reply::text("done")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    editor.new_session().prompt("go");
    assert_contains!(world.model.last_request().last_tool_result(), "[core/]");
}

#[test]
fn a_mistaken_setting_is_named() {
    let world = World::new();
    world.write(world.home().join("empty.pem"), "nothing");
    for (keys, problem) in [
        ("headers.X-A = '${NOWHERE}'", "needs NOWHERE"),
        ("headers.X-A = '${OPEN'", "with no `}`"),
        ("headers.X-A = \"a\\nb\"", "characters that no header has"),
        ("headers.'a b' = 'c'", "not a header's name"),
        ("ca_file = 'ca.pem'", "not an absolute path"),
        ("ca_file = '~/missing.pem'", "cannot be read"),
        ("ca_file = '~/empty.pem'", "holds no certificate"),
    ] {
        configure(&world, &world.model.base_url(), keys);
        let message = failure(&world);
        assert_contains!(message, problem);
        assert_contains!(message, "[providers.own]");
    }
}
