//! The link between the agent and the language server: its socket, its wire format and its peers.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::editors::Neovim;
use cowrite_tests::lsp::LspClient;
use serde_json::{Value, json};

use crate::files::{assert_has, call};

const FILE: &str = "notes.txt";

fn world() -> World {
    World::new().with_files([(FILE, "one\ntwo\nthree\n")])
}

pub(crate) fn sockets(world: &World) -> Vec<PathBuf> {
    let entries = fs::read_dir(world.cowrite_home().join("link")).expect("a link folder");
    entries.map(|entry| entry.expect("an entry").path()).collect()
}

/// Sends `request` to the world's only server, as an agent would. The closure waits for the reply.
fn send(world: &World, request: Value) -> impl FnOnce() -> Value + use<> {
    let [socket] = &sockets(world)[..] else { panic!("not one socket: {:?}", sockets(world)) };
    let mut stream = UnixStream::connect(socket).expect("the server listens");
    writeln!(stream, "{request}").expect("the server reads");
    let mut lines = BufReader::new(stream).lines();
    let mut next = move || {
        let line = lines.next().and_then(Result::ok).expect("a line");
        serde_json::from_str::<Value>(&line).expect("JSON")
    };
    assert_eq!(next()["version"], 1);
    next
}

fn buffer(world: &World, path: &str) -> Value {
    send(world, json!({"method": "buffers", "roots": [world.path(path)]}))()["buffers"][0].take()
}

fn start_edit(world: &World, buffer: &Value, text: &str) -> impl FnOnce() -> Value + use<> {
    let (path, revision) = (&buffer["path"], &buffer["revision"]);
    let reply =
        send(world, json!({"method": "edit", "path": path, "revision": revision, "text": text}));
    || reply()["result"].take()
}

fn grep_typed() -> (&'static str, Value) {
    ("grep", json!({"pattern": "typed"}))
}

#[test]
fn the_socket_is_private_and_goes_with_the_server() {
    let world = world();
    let mut server = LspClient::start(&world);
    let mode = fs::metadata(world.cowrite_home().join("link")).unwrap().permissions().mode();
    assert_eq!((mode & 0o777, sockets(&world).len()), (0o700, 1));
    assert_eq!(send(&world, json!({"method": "dance"}))()["result"], "refused");
    server.close_stdin();
    assert!(server.exit_status().success());
    assert!(sockets(&world).is_empty());
}

#[test]
fn a_folder_that_others_can_enter_costs_the_link_and_nothing_else() {
    let world = World::new().with_files([("a.py", "def f(): pass\nf()\n")]);
    let folder = world.cowrite_home().join("link");
    fs::create_dir(&folder).unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    assert_eq!(LspClient::start(&world).lenses("a.py"), ["0: 1 reference"]);
    assert!(sockets(&world).is_empty());
}

#[test]
fn an_answer_has_every_keystroke_that_was_sent_before_the_question() {
    let world = world();
    let mut server = LspClient::start(&world);
    server.open("new.txt", "");
    for round in 1..=20 {
        (0..50).for_each(|_| server.edit("new.txt", (0, 0), (0, 0), "x"));
        assert_eq!(buffer(&world, "new.txt")["unsaved"], "x".repeat(50 * round));
    }
}

#[test]
fn only_typing_makes_a_buffer_unsaved() {
    let world = world();
    let mut server = LspClient::start(&world);
    let state = || ["unsaved", "base"].map(|field| buffer(&world, FILE)[field].take());
    world.write(FILE, b"caf\xE9\r\nb");
    server.open(FILE, "café\nb\n");
    assert_eq!(state(), [json!(null), json!(null)]);

    world.write(FILE, "checked out\n");
    assert_eq!(state(), [json!(null), json!("café\nb\n")]);
    server.change(FILE, json!([{"text": "checked out\n"}]));
    assert_eq!(state(), [json!(null), json!(null)]);
    world.write(FILE, "again\n");
    assert_eq!(state(), [json!(null), json!("checked out\n")]);

    server.edit(FILE, (0, 0), (0, 0), "!");
    assert_eq!(state(), [json!("!checked out\n"), json!("checked out\n")]);
    server.notify("textDocument/didSave", server.document(FILE));
    fs::remove_file(world.path(FILE)).unwrap();
    assert_eq!(state(), [json!(null), json!("!checked out\n")]);
}

#[test]
fn a_buffer_that_opens_unsaved_is_based_on_the_disk_of_that_moment() {
    let world = world();
    let mut server = LspClient::start(&world);
    server.open(FILE, "typed\n");
    assert_eq!(buffer(&world, FILE)["base"], Value::Null);
    world.write(FILE, "checked out\n");
    assert_eq!(buffer(&world, FILE)["base"], "one\ntwo\nthree\n");
}

#[test]
fn an_edit_made_for_a_buffer_that_was_since_reopened_is_not_sent() {
    let world = world();
    let mut server = LspClient::start(&world);
    server.open(FILE, "first\n");
    let stale = buffer(&world, FILE);
    server.open(FILE, "second\n");
    assert_eq!(start_edit(&world, &stale, "edited\n")(), "moved");
}

#[test]
fn a_keystroke_in_flight_survives_and_the_outcome_is_true() {
    for profile in [Profile::CodeCompanion, Profile::Zed, Profile::Plain] {
        let world = world();
        let editor = world.linked_editor(profile);
        editor.type_after(FILE, "one", "😀");
        editor.sync();
        editor.debounce(true);
        editor.type_before("workspace/applyEdit", FILE, |text| text.insert_str(0, "zero\n"));
        let outcome = start_edit(&world, &buffer(&world, FILE), "one😀\ntwo\n3\n")();
        // Zed moves a stale edit past the typing.
        if outcome != "applied" {
            assert_eq!(outcome, "moved");
            assert_eq!(editor.buffer(FILE), "zero\none😀\ntwo\nthree\n");
            let again = start_edit(&world, &buffer(&world, FILE), "zero\none😀\ntwo\n3\n");
            assert_eq!(again(), "applied");
        }
        assert_eq!(editor.buffer(FILE), "zero\none😀\ntwo\n3\n");
    }
}

#[test]
fn an_unanswered_edit_is_never_sent_twice() {
    let world = world();
    let mut server = LspClient::start(&world);
    server.open(FILE, "a\n");
    let read = buffer(&world, FILE);
    assert_eq!(start_edit(&world, &read, "ab\n")(), "unknown");
    assert_eq!(start_edit(&world, &read, "ab\n")(), "refused");
    server.edit(FILE, (0, 1), (0, 1), "b");
    assert_eq!(start_edit(&world, &read, "ab\n")(), "moved");
}

#[test]
fn real_neovim_keeps_held_back_typing_and_undoes_an_edit_in_one_step() {
    let world = World::new().with_files([(FILE, "one\ntwo\nthree")]);
    let mut neovim = Neovim::start(&world);
    neovim.keys(":edit notes.txt<CR>");
    neovim.wait_for("#vim.lsp.get_clients({ bufnr = 0 })", json!(1));
    let untouched = buffer(&world, FILE);
    assert_eq!((&untouched["unsaved"], &untouched["base"]), (&Value::Null, &Value::Null));

    neovim.keys("Gofour😀<Esc>");
    assert_eq!(start_edit(&world, &untouched, "1\ntwo\nthree\n")(), "moved");
    let typed = buffer(&world, FILE);
    assert_eq!(typed["unsaved"], "one\ntwo\nthree\nfour😀\n");

    let edited = "1\nthree\nfour😀!\nfive\n";
    assert_eq!(start_edit(&world, &typed, edited)(), "applied");
    assert_eq!(neovim.text(FILE), edited);
    neovim.keys("u");
    assert_eq!(neovim.text(FILE), "one\ntwo\nthree\nfour😀\n");
}

#[test]
fn two_editors_never_get_each_others_text() {
    let world = world();
    let editors = ["left", "right"].map(|name| {
        let editor = world.separate_editor(Profile::CodeCompanion);
        editor.type_after(FILE, "one", &format!(" typed {name}"));
        editor.sync();
        editor
    });
    let sessions = editors.each_ref().map(|editor| editor.new_session());
    assert_has(&call(&world, &sessions[0], grep_typed()), "typed left");
    assert_has(&call(&world, &sessions[1], grep_typed()), "typed right");
}

#[test]
fn another_editors_server_does_not_stand_in_for_a_missing_one() {
    let world = world();
    let mut neovim = Neovim::start(&world);
    neovim.keys(":edit notes.txt<CR>");
    neovim.wait_for("#vim.lsp.get_clients({ bufnr = 0 })", json!(1));
    neovim.keys("A typed elsewhere<Esc>");
    // Any other message makes Neovim send the changes that it is holding back.
    neovim.lua("vim.lsp.get_clients({ bufnr = 0 })[1]:notify('$/flush', vim.empty_dict())");
    assert_eq!(buffer(&world, FILE)["unsaved"], "one typed elsewhere\ntwo\nthree\n");

    let editor = world.editor(Profile::CodeCompanion);
    assert_has(&call(&world, &editor.new_session(), grep_typed()), "No matches");
}

#[test]
fn a_frozen_server_is_used_again_when_it_or_a_successor_answers() {
    let world = world();
    let editor = world.linked_editor(Profile::CodeCompanion);
    let session = editor.new_session();
    editor.type_after(FILE, "one", " typed here");
    editor.sync();
    let is_seen = || call(&world, &session, grep_typed()).contains("typed here");

    editor.freeze_lsp();
    assert!(!is_seen());
    editor.thaw_lsp();
    // Once it has answered a later connection, it has greeted the agent's too.
    buffer(&world, FILE);
    assert!(is_seen());

    editor.kill_lsp();
    assert!(!is_seen());
    editor.restart_lsp();
    assert!(is_seen());
    assert_eq!(sockets(&world).len(), 1);
}

#[test]
fn a_silent_server_is_waited_for_once_and_hides_no_other() {
    let world = world();
    let editor = world.linked_editor(Profile::CodeCompanion);
    let silent = UnixListener::bind(world.cowrite_home().join("link/silent.sock")).unwrap();
    let session = editor.new_session();
    editor.type_after(FILE, "one", " typed here");
    editor.sync();
    for _ in 0..3 {
        assert_has(&call(&world, &session, grep_typed()), "typed here");
    }
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.incoming().map_while(Result::ok).count(), 1);
}
