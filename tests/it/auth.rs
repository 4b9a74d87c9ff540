//! `cowrite auth`: stored keys, sign-in through a browser, and tokens that stay fresh.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use cowrite_tests::acp::Profile;
use cowrite_tests::authorisation::{ACCOUNT, AuthorisationServer, OPENROUTER_KEY, State, visit};
use cowrite_tests::model::{Dialect, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const KEY: &str = "sk-stored-5e1d7a90c3b2";
const FILE: &str = "../cowrite/credentials.json";

/// A running `cowrite auth`.
struct Auth {
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Auth {
    fn start(world: &World, arguments: &str) -> Self {
        let mut command = world.cowrite();
        command.arg("auth").args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("cowrite starts");
        Self { stderr: BufReader::new(child.stderr.take().expect("a pipe")), child }
    }

    #[track_caller]
    fn line_with(&mut self, text: &str) -> String {
        let mut lines = self.stderr.by_ref().lines().map_while(Result::ok);
        lines.find(|line| line.contains(text)).expect("such a line").trim().to_owned()
    }

    fn address(&mut self) -> String {
        self.line_with("http://")
    }

    fn enter(&mut self, line: &str) {
        // It may have refused its arguments and gone.
        let _ = writeln!(self.child.stdin.as_mut().expect("a pipe"), "{line}");
    }

    /// All that it printed, as `Err` if it failed.
    fn finish(mut self) -> Result<String, String> {
        let mut text = String::new();
        self.stderr.read_to_string(&mut text).expect("stderr is text");
        let mut stdout = self.child.stdout.take().expect("a pipe");
        stdout.read_to_string(&mut text).expect("stdout is text");
        if self.child.wait().expect("it ends").success() { Ok(text) } else { Err(text) }
    }
}

impl Drop for Auth {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn auth(world: &World, arguments: &str, input: &str) -> Result<String, String> {
    let mut auth = Auth::start(world, arguments);
    auth.enter(input);
    auth.finish()
}

fn status(world: &World) -> Value {
    let text = auth(world, "status --json", "").expect("a status");
    serde_json::from_str::<Value>(&text).expect("JSON")["providers"].take()
}

/// A world whose model is `provider`'s, with both of its servers on loopback.
fn world_of(provider: &str) -> (World, AuthorisationServer) {
    let (world, server) = (World::new(), AuthorisationServer::start());
    let table =
        world.model.provider_toml(Dialect::Chat).replace(".chat]", &format!(".{provider}]"));
    world.replace_config(&format!(
        "model = \"{provider}/small\"\nretry.attempts = 1\n{table}{}",
        server.settings_toml()
    ));
    (world, server)
}

fn sign_in(world: &World, server: &AuthorisationServer, rest: &str) -> Result<String, String> {
    let mut login = Auth::start(world, &format!("login {rest}"));
    server.browse(&login.address());
    login.finish()
}

/// Signed in to ChatGPT, with a first access token that lasts `life_s`.
fn signed_in(life_s: u64) -> (World, AuthorisationServer) {
    let (world, server) = world_of("chatgpt");
    server.with(|it| it.answer = json!({"expires_in": life_s}));
    sign_in(&world, &server, "chatgpt").expect("a sign-in");
    server.with(|it| it.answer = Value::Null);
    (world, server)
}

fn last_bearer(world: &World) -> String {
    world.model.last_request().headers["authorization"].replace("Bearer ", "")
}

/// The credential with which a new agent asks its model.
fn bearer(world: &World) -> String {
    world.model.script([Reply::text("Hello.")]);
    world.editor(Profile::Zed).new_session().prompt("Hi");
    last_bearer(world)
}

#[test]
fn a_piped_key_is_stored_privately_listed_and_deleted() {
    let world = World::new();
    let said = auth(&world, "login chat", &format!(" {KEY}\r")).unwrap();
    assert_eq!(said, "chat: a key, kept in the credentials file.\n");
    assert_contains!(world.read(FILE), format!("\"{KEY}\""));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&world.path(FILE).metadata().unwrap()) & 0o777,
        0o600
    );
    let stored = json!({"kind": "key", "account": null, "place": "file"});
    assert_eq!(status(&world), json!([{"provider": "chat", "variable": null, "stored": stored}]));

    auth(&world, "login openrouter", OPENROUTER_KEY).unwrap();
    assert_contains!(auth(&world, "logout", "").unwrap_err(), "chat, openrouter, or give --all");
    assert_eq!(auth(&world, "logout chat", "").unwrap(), "chat: deleted.\n");
    assert!(!world.read(FILE).contains(KEY) && world.read(FILE).contains(OPENROUTER_KEY));
    assert_eq!(auth(&world, "logout chat", "").unwrap(), "chat: nothing was stored.\n");
    auth(&world, "logout --all", "").unwrap();
    assert_contains!(auth(&world, "status", "").unwrap(), "No key is set or stored");
}

#[test]
fn bad_input_stores_nothing_and_is_not_repeated() {
    let world = World::new();
    for (arguments, input, advice) in [
        ("login chat", "  ", "No key was given"),
        ("login chat", &*format!("export KEY={KEY}"), "That is not a key"),
        (&*format!("login {KEY}"), KEY, "Name one of these providers: "),
        ("login", KEY, "Name one of these providers: "),
        ("logout nobody", "", "Name one of these providers: "),
        ("login chatgpt --key", KEY, "cowrite auth login openai"),
        ("login anthropic --browser", KEY, "no sign-in by browser"),
    ] {
        let error = auth(&world, arguments, input).unwrap_err();
        assert!(error.contains(advice) && !error.contains(KEY), "{arguments}: {error}");
    }
    assert_eq!(status(&world), json!([]));
}

#[cfg(unix)]
#[test]
fn a_typed_key_is_not_shown_and_the_terminal_gets_its_echo_back() {
    use rustix::fs::{Mode, OFlags, open};
    use rustix::io::{FdFlags, fcntl_setfd};
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    use rustix::termios::{LocalModes, tcgetattr};

    for (typed, is_stored) in [(format!("{KEY}\n"), true), (format!("{KEY}\x03"), false)] {
        let world = World::new();
        let mut keyboard =
            std::fs::File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        fcntl_setfd(&keyboard, FdFlags::CLOEXEC)
            .and(grantpt(&keyboard))
            .and(unlockpt(&keyboard))
            .unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal = open(ptsname(&keyboard, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        let echoes = || tcgetattr(&terminal).unwrap().local_modes.contains(LocalModes::ECHO);
        let mut command = world.cowrite();
        command.args(["auth", "login"]).stdin(terminal.try_clone().unwrap());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut login = Auth { stderr: BufReader::new(child.stderr.take().unwrap()), child };

        assert_contains!(login.line_with("Providers: "), "anthropic");
        keyboard.write_all(b"chat\n").unwrap();
        // The prompt ends with "(not shown): ".
        login.stderr.skip_until(b')').unwrap();
        assert!(!echoes());
        keyboard.write_all(typed.as_bytes()).unwrap();
        assert_eq!(login.finish().is_ok(), is_stored);
        assert!(echoes());
        assert_eq!(status(&world) != json!([]), is_stored);
    }
}

#[test]
fn logins_at_the_same_time_all_last() {
    let world = World::new();
    let names = ["anthropic", "chat", "claude", "groq", "openai"];
    let mut logins = names.map(|name| Auth::start(&world, &format!("login {name}")));
    logins.iter_mut().for_each(|login| login.enter(KEY));
    logins.into_iter().for_each(|login| drop(login.finish().unwrap()));
    assert_eq!(status(&world).as_array().unwrap().len(), names.len());
}

#[test]
fn a_file_that_is_damaged_or_newer_is_explained_and_kept() {
    let world = World::new();
    for (text, advice) in [
        (format!(r#"{{"format": 1, "providers": "{KEY}"}}"#), "damaged at line 1"),
        (r#"{"format": 2, "providers": []}"#.to_owned(), "Update Cowrite"),
    ] {
        world.write(FILE, &text);
        for arguments in ["login chat", "logout chat", "status"] {
            let error = auth(&world, arguments, KEY).unwrap_err();
            assert!(error.contains(advice) && !error.contains(KEY), "{error}");
        }
        assert_eq!(world.read(FILE), text);
    }
}

#[test]
fn chatgpt_signs_in_through_the_redirect_and_registers_once() {
    let (world, server) = world_of("chatgpt");
    let mut hosts = Vec::new();
    for (arguments, registrations) in [("", 1), ("", 1), (" --new-account", 2)] {
        let mut login = Auth::start(&world, &format!("login chatgpt{arguments}"));
        // The end of the input does not end the wait.
        drop(login.child.stdin.take());
        let address = login.address();
        assert_contains!(server.browse(&address), "Cowrite is signed in");
        assert_contains!(login.finish().unwrap(), format!("chatgpt: signed in as {ACCOUNT}"));
        assert_eq!(server.with(|it| it.registrations), registrations);
        hosts.extend(address.split('&').find(|it| it.contains("host_id")).map(str::to_owned));

        auth(&world, "logout", "").unwrap();
        assert_eq!(server.with(|it| it.refresh_token.clone()), None, "it is revoked");
        assert!(!world.read(FILE).contains("-token-"));
    }
    assert_eq!(hosts, vec![hosts[0].clone(); 3]);
}

#[cfg(unix)]
#[test]
fn the_browser_is_opened_on_the_address() {
    let (world, _server) = world_of("chatgpt");
    let (browser, opened) = (world.path("../browser"), world.path("../opened"));
    // A shell writes the script: one that this process had open could not be run.
    let script = r#"printf '#!/bin/sh\nprintf %%s "$1" >../opened\n' >../browser
                    chmod +x ../browser; mkfifo ../opened"#;
    assert!(world.command("sh").args(["-c", script]).status().unwrap().success());
    let world = world.with_env("BROWSER", browser);
    let mut login = Auth::start(&world, "login chatgpt");
    let address = login.address();
    assert_eq!(login.line_with("browser"), "Your browser is opening it.");
    assert_eq!(std::fs::read_to_string(opened).unwrap(), address);

    let mut login = Auth::start(&world, "login chatgpt --no-open");
    assert_contains!(login.line_with("browser"), "on another machine");
}

#[test]
fn stray_requests_neither_end_nor_stall_a_sign_in() {
    for provider in ["chatgpt", "openrouter"] {
        let (world, server) = world_of(provider);
        let mut login = Auth::start(&world, &format!("login {provider} --browser"));
        let redirect = server.approve(&login.address());
        let _silent = TcpStream::connect(("127.0.0.1", redirect.port().unwrap())).unwrap();
        for stray in ["/favicon.ico", "/auth/callback?error=x", "/auth/callback?code=x&state=x"] {
            assert_contains!(visit(&redirect.join(stray).unwrap()), "400 Bad Request");
        }
        assert_contains!(visit(&redirect), "200 OK");
        login.finish().unwrap();
    }
}

#[test]
fn the_redirect_can_be_pasted_and_a_wrong_paste_tried_again() {
    for provider in ["chatgpt", "openrouter"] {
        let (world, server) = world_of(provider);
        let other =
            server.approve(&Auth::start(&world, &format!("login {provider} --no-open")).address());
        let mut login = Auth::start(&world, &format!("login {provider} --no-open"));
        let address = login.address();
        for wrong in ["what now?", &address, other.as_str()] {
            login.enter(wrong);
            login.line_with("Paste the whole address");
        }
        login.enter(&format!(" {} ", server.approve(&address).as_str().replace("http://", "")));
        login.finish().unwrap();
        assert_eq!(status(&world)[0]["provider"], provider);
    }
}

#[test]
fn openrouter_takes_a_bare_code_but_only_of_this_sign_in() {
    let (world, server) = world_of("openrouter");
    let start = || {
        let mut login = Auth::start(&world, "login openrouter --no-open");
        let code = server.approve(&login.address()).query().unwrap().replace("code=", "");
        (login, code)
    };
    let ((mut first, _), (mut second, code), (_, foreign)) = (start(), start(), start());
    first.enter(&foreign);
    assert_contains!(first.finish().unwrap_err(), "refused (HTTP 400: invalid_grant)");
    second.enter(&code);
    second.finish().unwrap();
    assert_contains!(world.read(FILE), OPENROUTER_KEY);
}

#[test]
fn a_denial_is_reported_in_the_terminal_and_the_browser() {
    let (world, server) = world_of("chatgpt");
    let mut login = Auth::start(&world, "login chatgpt");
    let mut redirect = server.approve(&login.address());
    redirect
        .query_pairs_mut()
        .extend_pairs([("error", "access_denied"), ("error_description", "\x1bno")]);
    assert_contains!(visit(&redirect), "refused (access_denied: no)");
    assert_contains!(login.finish().unwrap_err(), "refused (access_denied: no)");
    assert_eq!(status(&world), json!([]));
}

#[test]
fn a_sign_in_that_fails_a_check_leaves_the_old_one() {
    type Fault = fn(&mut State);
    let faults: [(Fault, &str); 10] = [
        (|it| it.spoils_signature = true, "is not signed by the issuer"),
        (|it| it.claims = json!({"iss": "https://example.com"}), "is from another issuer"),
        (|it| it.claims = json!({"aud": "other"}), "is for another client"),
        (|it| it.claims = json!({"nonce": "other"}), "is of another sign-in"),
        (|it| it.claims = json!({"exp": 1}), "has expired"),
        (|it| it.answer = json!({"id_token": null}), "the ID token is missing"),
        (|it| it.answer = json!({"scope": "openid email"}), "plan was not granted"),
        (|it| it.answer = json!({"access_token": ""}), "not the JSON that was expected"),
        (|it| it.failure = Some((400, json!({"error": "invalid_client"}))), "invalid_client"),
        (|it| it.failure = Some((503, json!({}))), "Cannot reach 127.0.0.1: HTTP 503"),
    ];
    for (fault, message) in faults {
        let (world, server) = signed_in(3600);
        let before = world.read(FILE);
        server.with(fault);
        assert_contains!(sign_in(&world, &server, "chatgpt").unwrap_err(), message);
        assert_eq!(world.read(FILE), before);
    }
}

#[test]
fn logout_works_without_the_server() {
    let (world, server) = signed_in(3600);
    server.with(|it| it.failure = Some((503, json!({}))));
    assert_contains!(auth(&world, "logout chatgpt", "").unwrap(), "chatgpt: deleted.");
    assert_eq!(status(&world), json!([]));
}

#[test]
fn the_model_cannot_read_the_credentials_in_any_mode() {
    let world = World::new().with_files([("credentials.json", "the project's own")]);
    world.configure("allow_unrestricted = true");
    auth(&world, "login groq", KEY).unwrap();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("mode", "unrestricted");
    let call = |tool, arguments| {
        world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
        session.prompt("Go");
        world.model.last_request().last_tool_result()
    };
    assert_contains!(call("read_file", json!({"path": "credentials.json"})), "project's own");
    assert_contains!(call("read_file", json!({"path": world.path(FILE)})), "Refused");
    for path in [world.path(FILE), world.cowrite_home()] {
        let found = call("grep", json!({"pattern": "\"key\"", "path": path}));
        assert!(!found.contains("\"kind\""), "{found}");
    }
}

mod in_use {
    use super::*;

    #[test]
    fn a_stored_key_is_sent_unless_the_environment_has_one() {
        let (world, _server) = world_of("groq");
        auth(&world, "login groq", KEY).unwrap();
        assert_eq!(bearer(&world), KEY);

        let world = world.with_env("GROQ_API_KEY", "sk-from-the-environment-1");
        assert_eq!(bearer(&world), "sk-from-the-environment-1");
        assert_contains!(auth(&world, "login groq", KEY).unwrap(), "GROQ_API_KEY is set");
        assert_eq!(
            auth(&world, "status", "").unwrap(),
            "groq  a key in GROQ_API_KEY; not in use: a key, kept in the credentials file\n"
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_stored_key_is_redacted_from_a_commands_output() {
        let world = World::new();
        world.configure("allow_unrestricted = true");
        auth(&world, "login groq", KEY).unwrap();
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("mode", "unrestricted");
        let command = json!({"command": format!("cat {FILE}")});
        world.model.script([Reply::call("exec", command), Reply::text("Done.")]);
        session.prompt("Go");
        let output = world.model.last_request().last_tool_result();
        assert!(output.contains("[redacted key]") && !output.contains(KEY), "{output}");
    }

    #[test]
    fn the_first_format_still_opens() {
        let world = World::new();
        world.write(FILE, include_str!("../fixtures/credentials-v1.json"));
        assert_eq!(
            auth(&world, "status", "").unwrap(),
            "chat    a key, kept in the credentials file\n\
             claude  signed in as user@example.com, kept in the credentials file\n\
             groq    a key, kept in the keychain\n"
        );
        assert_eq!(bearer(&world), "sk-fixture-0123456789");
    }

    #[test]
    fn a_token_is_refreshed_only_when_it_is_due() {
        for (life_s, refreshes) in [(3600, 0), (0, 1)] {
            let (world, server) = signed_in(life_s);
            for _ in 0..2 {
                assert_eq!(bearer(&world), AuthorisationServer::access_token(1 + refreshes));
            }
            assert_eq!(server.with(|it| it.refreshes), refreshes);
        }
    }

    #[test]
    fn processes_that_need_a_token_at_once_refresh_it_once() {
        let (world, server) = signed_in(0);
        let world = world.with_env("COWRITE_LOG", "debug");
        server.with(|it| it.holds_refresh = true);
        world.model.respond_with(|_| Reply::text("Hello."));
        let mut running = Vec::new();
        for number in 0..3 {
            let editor = world.editor(Profile::Zed);
            let turn = editor.new_session().start("Hi");
            match number {
                0 => server.wait_for_refreshes(1),
                _ => editor.wait_for_stderr("Waiting for the lock on the credentials"),
            }
            running.push((editor, turn));
        }
        server.with(|it| it.holds_refresh = false);
        running.into_iter().for_each(|(_editor, turn)| turn.finish());
        assert_eq!(server.with(|it| it.refreshes), 1);
        let sent = world.model.requests().into_iter().map(|it| it.headers["authorization"].clone());
        let fresh = format!("Bearer {}", AuthorisationServer::access_token(2));
        assert_eq!(sent.collect::<Vec<_>>(), vec![fresh; 3]);
    }

    #[test]
    fn a_turn_cancelled_during_a_refresh_keeps_the_rotated_token() {
        let (world, server) = signed_in(0);
        server.with(|it| it.holds_refresh = true);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        let turn = session.start("Hi");
        server.wait_for_refreshes(1);
        session.cancel();
        assert_eq!(turn.stop_reason(), "cancelled");
        server.with(|it| it.holds_refresh = false);
        assert_eq!(bearer(&world), AuthorisationServer::access_token(2));
    }

    #[test]
    fn a_refused_token_is_refreshed_once() {
        let (world, server) = signed_in(3600);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        world.model.script([Reply::status(401, "Expired"), Reply::text("Hello.")]);
        session.prompt("Hi");
        assert_eq!(last_bearer(&world), AuthorisationServer::access_token(2));

        world.model.script([Reply::status(401, "Revoked"), Reply::status(401, "Revoked")]);
        assert_contains!(session.start("Again").error().message, "auth login chatgpt");
        assert_eq!(server.with(|it| it.refreshes), 2);
    }

    #[test]
    fn a_failed_refresh_says_what_to_do_and_loses_nothing() {
        let ended = (400, json!({"error": "invalid_grant"}));
        for (failure, advice) in [(ended, "auth login chatgpt"), ((503, json!({})), "try again")] {
            let (world, server) = signed_in(0);
            server.with(|it| it.failure = Some(failure));
            let editor = world.editor(Profile::Zed);
            assert_contains!(editor.new_session().start("Hi").error().message, advice);
            server.with(|it| it.failure = None);
            assert_eq!(bearer(&world), AuthorisationServer::access_token(2));
        }
    }
}

#[test]
fn a_key_in_quotes_is_sent_without_them() {
    let (world, _server) = world_of("groq");
    auth(&world, "login groq", &format!("\"{KEY}\" \r")).unwrap();
    assert_eq!(bearer(&world), KEY);
}
