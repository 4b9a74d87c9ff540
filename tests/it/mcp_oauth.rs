//! Signing in to MCP servers, and what becomes of their tokens.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use cowrite_tests::authorisation::visit;
use cowrite_tests::protected::ProtectedServer;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};
use url::Url;

use crate::mcp_cli::{mcp, ok};

fn world_with(server: &ProtectedServer, path_and_flags: &str) -> World {
    let world = World::new();
    ok(&world, &format!("add docs {}{path_and_flags}", server.origin));
    world
}

/// `browser` is given the address to visit, and returns what the user pastes.
fn login_by(world: &World, name: &str, browser: impl FnOnce(&str) -> String) -> (bool, String) {
    let mut command = world.cowrite();
    command.args(["mcp", "login", name]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.stdout(Stdio::null()).spawn().expect("the binary starts");
    let (mut stderr, mut said) =
        (BufReader::new(child.stderr.take().expect("a pipe")), String::new());
    while !said.contains("  http") && stderr.read_line(&mut said).expect("text") > 0 {}
    if let Some(url) = said.lines().find(|line| line.starts_with("  http")) {
        let pasted = browser(url.trim());
        child.stdin.take().expect("a pipe").write_all(pasted.as_bytes()).expect("it reads");
    }
    stderr.read_to_string(&mut said).expect("text");
    (child.wait().expect("it ends").success(), said)
}

/// Returns the scopes that were asked for.
fn login(world: &World, server: &ProtectedServer) -> String {
    let mut scope = None;
    let (is_done, said) = login_by(world, "docs", |url| {
        let asked = Url::parse(url).expect("an address");
        scope = asked.query_pairs().into_owned().find(|pair| pair.0 == "scope");
        visit(&server.approve(url));
        String::new()
    });
    assert!(is_done, "{said}");
    scope.unwrap_or_default().1
}

fn state(world: &World) -> Value {
    let ran = mcp(world, "test docs --json");
    serde_json::from_str::<Value>(&ran.stdout).expect(&ran.stderr)[0]["state"].clone()
}

fn amend(server: &ProtectedServer, document: &str, key: &str, value: Value) {
    server.with(|it| it.documents.get_mut(document).expect("a document")[key] = value);
}

#[test]
fn a_sign_in_opens_either_transport_and_is_renewed_when_refused() {
    for path in ["/mcp", "/sse --sse"] {
        let server = ProtectedServer::start();
        let world = world_with(&server, path);
        assert_contains!(mcp(&world, "test").stdout, "cowrite mcp login docs");
        assert_eq!(login(&world, &server), "read");
        assert_contains!(ok(&world, "test docs"), "whoami  Names the user");
        assert_contains!(ok(&world, "list"), "(signed in)");
        assert!(!crate::setup::run(&world, &["auth", "status"], "").stdout.contains("mcp:"));

        server.with(|it| it.access = None);
        assert_eq!(state(&world), "ready");
        assert_eq!(server.with(|it| it.refreshes), 1);
        server.with(|it| (it.access, it.refresh) = (None, None));
        assert_eq!(state(&world), "needs_login");
    }
}

#[test]
fn many_processes_spend_one_refresh_token_once() {
    for is_expired in [true, false] {
        let server = ProtectedServer::start();
        let world = world_with(&server, "/mcp");
        server.with(|it| it.expires_in = is_expired.then(|| json!(0)));
        login(&world, &server);
        server.with(|it| it.access = None);
        let start = |_| world.cowrite().args(["mcp", "test"]).stdout(Stdio::null()).spawn();
        for child in (0..5).map(start).collect::<Vec<_>>() {
            assert!(child.unwrap().wait().unwrap().success());
        }
        assert_eq!(server.with(|it| it.refreshes), 1);
    }
}

#[test]
fn a_token_goes_only_to_the_address_that_it_was_issued_for() {
    let (server, stranger) = (ProtectedServer::start(), ProtectedServer::start());
    let world = world_with(&server, "/mcp");
    login(&world, &server);
    for (other, path) in [(&stranger, "/mcp"), (&server, "/other"), (&server, "/mcp?tenant=2")] {
        ok(&world, &format!("add docs {}{path} --force", other.origin));
        other.with(|it| it.seen.clear());
        assert_eq!(state(&world), "needs_login");
        assert!(other.with(|it| !it.seen.is_empty() && it.seen.iter().all(|it| it.1.is_none())));
    }
    ok(&world, &format!("add docs {}/mcp --force -H Authorization:own", server.origin));
    assert_eq!(state(&world), "failed");
    assert_eq!(mcp(&world, "login docs").status, 2);
    ok(&world, &format!("add docs {}/mcp --force", server.origin));
    assert_eq!(state(&world), "ready");
}

#[test]
fn a_redirect_can_be_pasted_but_not_one_of_another_sign_in_or_issuer() {
    let server = ProtectedServer::start();
    let world = world_with(&server, "/mcp");
    let (is_done, said) =
        login_by(&world, "docs", |url| format!("{}&iss=x\n", server.approve(url)));
    assert!(!is_done && server.with(|it| it.access.is_none()));
    assert_contains!(said, "another issuer");

    let (is_done, said) = login_by(&world, &format!("{}/mcp", server.origin), |url| {
        format!("{0}x\n{0}&iss={1}/tenant\n", server.approve(url), server.origin)
    });
    assert!(is_done, "{said}");
    assert_contains!(said, "of another sign-in");
    assert_eq!(state(&world), "ready");
}

#[test]
fn metadata_that_is_unsafe_ends_the_sign_in() {
    let (resource, issuer) = (ProtectedServer::RESOURCE, ProtectedServer::ISSUER);
    let other = ProtectedServer::start();
    for (document, key, value, complaint) in [
        (resource, "resource", json!(other.origin), "a token of another server"),
        (issuer, "issuer", json!(other.origin), "claims to be another"),
        (issuer, "code_challenge_methods_supported", json!(["plain"]), "lacks PKCE"),
        (issuer, "authorization_endpoint", json!("file:///page"), "lacks https"),
        (issuer, "registration_endpoint", Value::Null, "`oauth.client_id`"),
    ] {
        let server = ProtectedServer::start();
        amend(&server, document, key, value);
        let (is_done, said) = login_by(&world_with(&server, "/mcp"), "docs", |_| panic!("{key}"));
        assert!(!is_done);
        assert_contains!(said, complaint);
    }
}

#[test]
fn a_client_may_be_the_users_own_or_have_a_secret() {
    for method in [None, Some("client_secret_basic"), Some("client_secret_post")] {
        let server = ProtectedServer::start();
        server.with(|it| {
            (it.secret_method, it.is_terse, it.expires_in) = (method, true, Some(json!(0)))
        });
        amend(&server, ProtectedServer::ISSUER, "scopes_supported", json!(["offline_access"]));
        let world = world_with(&server, method.map_or("/mcp --client-id client-1", |_| "/mcp"));
        assert_eq!(login(&world, &server), "read write offline_access");
        assert_eq!(state(&world), "ready");
        let has_registered = server.with(|it| it.seen.iter().any(|it| it.0 == "/register"));
        assert_eq!(has_registered, method.is_some());
    }
}

#[test]
fn a_token_may_have_its_life_in_quotes_or_with_a_fraction_and_a_blank_refresh_token() {
    for (life, is_refresh_blank, refreshes) in [
        (json!("3600"), false, 0),
        (json!("0"), false, 1),
        (json!(3599.98), false, 0),
        (json!(3600), true, 0),
    ] {
        let server = ProtectedServer::start();
        server.with(|it| (it.expires_in, it.is_refresh_blank) = (Some(life), is_refresh_blank));
        let world = world_with(&server, "/mcp");
        login(&world, &server);
        assert_eq!(state(&world), "ready");
        assert_eq!(server.with(|it| it.refreshes), refreshes);
    }
}

#[test]
fn a_tokens_scope_may_be_words_or_a_list() {
    for scope in [json!("read write"), json!(["read", "write"]), json!([])] {
        let server = ProtectedServer::start();
        server.with(|it| it.granted_scope = scope);
        let world = world_with(&server, "/mcp");
        login(&world, &server);
        assert_eq!(state(&world), "ready");
    }
}

#[test]
fn logout_and_remove_revoke_and_delete_the_tokens() {
    let server = ProtectedServer::start();
    let world = world_with(&server, "/mcp");
    for command in ["logout docs", "remove docs"] {
        login(&world, &server);
        ok(&world, &format!("add twin {}/mcp", server.origin));
        ok(&world, "remove twin");
        assert_contains!(world.read("../cowrite/credentials.json"), "mcp-access");
        ok(&world, command);
        assert_eq!(server.with(|it| it.refresh.clone()), None);
        assert!(!world.read("../cowrite/credentials.json").contains("mcp-access"));
    }
}
