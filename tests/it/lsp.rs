//! `cowrite lsp` through the real binary.

use cowrite_tests::World;
use cowrite_tests::lsp::LspClient;
use serde_json::{Value, json};

const PRICES: &str = "def total():\n    return 1\n";
const SHOP: &str = "from prices import total\ntotal()\n";
/// The name `total` in [`PRICES`].
const TOTAL: (u32, u32) = (0, 4);

fn shop() -> World {
    World::new().with_files([("prices.py", PRICES), ("shop.py", SHOP)])
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

fn folder(world: &World, path: &str) -> Value {
    json!({ "uri": world.uri(path), "name": path })
}

#[test]
fn a_lens_sits_on_the_name_and_carries_its_references() {
    let world = shop().with_files([("prices.py", "@staticmethod\ndef total():\n    return 1\n")]);
    let mut client = LspClient::start(&world);

    let lenses = client.request("textDocument/codeLens", client.document("prices.py"));

    let locations = [range(0, 19, 24), range(1, 0, 5)]
        .map(|range| json!({ "uri": world.uri("shop.py"), "range": range }));
    let command = json!({
        "title": "2 references",
        "command": "editor.action.showReferences",
        "arguments": [world.uri("prices.py"), { "line": 1, "character": 4 }, locations],
    });
    assert_eq!(lenses, json!([{ "range": range(1, 4, 9), "command": command }]));
}

#[test]
fn typescript_and_rust_have_lenses_and_other_files_have_none() {
    let world = World::new().with_files([
        ("a.ts", "export function one() {}\n"),
        ("b.ts", "import { one } from './a';\none();\n"),
        ("main.rs", "fn one() {}\nfn main() { one() }\n"),
    ]);
    let mut client = LspClient::start(&world);
    client.open("notes.txt", "def one(): pass\n");
    client.edit("notes.txt", (0, 0), (0, 1), "x");

    assert_eq!(client.lenses("a.ts"), ["0: 2 references"]);
    assert_eq!(client.lenses("main.rs"), ["0: 1 reference", "1: 0 references"]);
    assert_eq!(client.lenses("notes.txt"), [""; 0]);
    assert_eq!(client.lenses("missing.py"), [""; 0]);
    let untitled = json!({ "textDocument": { "uri": "untitled:1" } });
    assert_eq!(client.request("textDocument/codeLens", untitled), json!([]));
}

#[test]
fn a_lens_admits_what_it_could_not_resolve() {
    let text = "class Cart:\n    def add(self): pass\ndef fill(thing):\n    thing.add()\n";
    let world = World::new().with_files([("cart.py", text)]);
    assert_eq!(LspClient::start(&world).lenses("cart.py")[1], "1: 0 references (+1 possible)");
}

#[test]
fn references_are_the_same_from_every_use_and_include_the_declaration_on_request() {
    let world = shop();
    let mut client = LspClient::start(&world);
    let uses = ["shop.py:0:19-24", "shop.py:1:0-5"];

    assert_eq!(client.references("prices.py", TOTAL), uses);
    assert_eq!(client.references("shop.py", (1, 3)), uses);
    assert_eq!(
        client.declaration_and_references("shop.py", (0, 20)),
        ["prices.py:0:4-9", uses[0], uses[1]]
    );
    assert_eq!(client.references("prices.py", (1, 5)), [""; 0]);
    assert_eq!(client.references("prices.py", (99, 99)), [""; 0]);
}

#[test]
fn unsaved_text_counts_until_its_buffer_closes() {
    let world = shop();
    let mut client = LspClient::start(&world);

    client.open("never-saved.py", SHOP);
    assert_eq!(client.lenses("prices.py"), ["0: 4 references"]);
    client.open("shop.py", SHOP);
    let then_typed = json!({ "range": range(0, 0, 0), "text": "from prices import total" });
    client.change("shop.py", json!([{ "text": "\n" }, then_typed]));
    assert_eq!(client.lenses("prices.py"), ["0: 3 references"]);

    client.close("never-saved.py");
    client.close("shop.py");
    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);
}

#[test]
fn each_request_waits_for_the_index_and_sees_exactly_the_changes_before_it() {
    let world = shop();
    (0..100).for_each(|number| world.write(format!("shop{number}.py"), SHOP));
    let mut client = LspClient::spawn(&world);

    client.send_request("initialize", json!({ "rootUri": world.uri(""), "capabilities": {} }));
    client.open("shop.py", SHOP);
    let requests: Vec<_> = (0..40)
        .map(|typed| {
            let id = client.send_request("textDocument/codeLens", client.document("prices.py"));
            client.edit("shop.py", (2 + typed, 0), (2 + typed, 0), "total()\n");
            (id, typed)
        })
        .collect();

    for (id, typed) in requests {
        let title = &client.reply(&id)["result"][0]["command"]["title"];
        assert_eq!(*title, format!("{} references", 202 + typed));
    }
}

#[test]
fn columns_are_utf16_unless_another_encoding_is_negotiated() {
    let text = "def total(): pass\n'é😀'; total()\n";
    let world = World::new().with_files([("a.py", text)]);
    for (offered, chosen, column) in [
        (json!(null), "utf-16", 7),
        (json!(["latin-1"]), "utf-16", 7),
        (json!(["utf-8", "utf-16"]), "utf-8", 10),
        (json!(["utf-32", "utf-16"]), "utf-32", 6),
    ] {
        let mut client = LspClient::spawn(&world);
        let capabilities = json!({ "general": { "positionEncodings": offered } });
        let server =
            client.initialize(json!({ "rootUri": world.uri(""), "capabilities": capabilities }));
        assert_eq!(server["positionEncoding"], chosen);
        let at = |column| format!("a.py:1:{column}-{}", column + 5);
        assert_eq!(client.references("a.py", (1, column)), [at(column)], "on disk, in {chosen}");

        client.open("a.py", text);
        client.edit("a.py", (1, column), (1, column), "total(); ");
        assert_eq!(
            client.references("a.py", (1, column)),
            [at(column), at(column + 9)],
            "{chosen}"
        );
    }
}

#[test]
fn every_kind_of_line_end_ends_a_line() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("fn one() {{}}{end}fn two() {{{end}one();{end}}}{end}");
        let world = World::new().with_files([("main.rs", text.as_str())]);
        let mut client = LspClient::start(&world);
        assert_eq!(client.references("main.rs", (2, 0)), ["main.rs:2:0-3"], "on disk, {end:?}");

        client.open("main.rs", &text);
        client.edit("main.rs", (2, 99), (2, 99), "one();");
        assert_eq!(
            client.references("main.rs", (2, 0)),
            ["main.rs:2:0-3", "main.rs:2:6-9"],
            "{end:?}"
        );
    }
}

#[test]
fn a_byte_order_mark_takes_no_column() {
    let world = shop();
    world.write("shop.py", format!("\u{feff}{SHOP}"));
    let found = LspClient::start(&world).references("shop.py", (0, 19));
    assert_eq!(found, ["shop.py:0:19-24", "shop.py:1:0-5"]);
}

#[test]
fn a_change_elsewhere_refreshes_the_lenses() {
    let world = shop();
    let capabilities = json!({ "workspace": { "codeLens": { "refreshSupport": true } } });
    let mut client = LspClient::start_with(&world, capabilities);
    client.open("shop.py", SHOP);
    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);

    client.edit("shop.py", (1, 0), (2, 0), "");

    assert_eq!(client.expect_call("workspace/codeLens/refresh").get("params"), None);
    assert_eq!(client.lenses("prices.py"), ["0: 1 reference"]);
}

#[test]
fn watched_files_and_folders_are_followed() {
    let world = shop();
    let watching = json!({ "didChangeWatchedFiles": { "dynamicRegistration": true } });
    let mut client = LspClient::start_with(&world, json!({ "workspace": watching }));
    client.expect_call("client/registerCapability");
    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);
    let changes = |path, kind: u8| json!({ "changes": [{ "uri": world.uri(path), "type": kind }] });

    world.write("more/shop.py", SHOP);
    client.notify("workspace/didChangeWatchedFiles", changes("more/shop.py", 1));
    assert_eq!(client.lenses("prices.py"), ["0: 4 references"]);

    std::fs::remove_dir_all(world.path("more")).unwrap();
    client.notify("workspace/didChangeWatchedFiles", changes("more", 3));
    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);
}

#[test]
fn without_a_watcher_the_server_looks_at_the_disk_itself() {
    let world = shop();
    let mut client = LspClient::start(&world);
    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);

    world.write("outlet.py", SHOP);

    assert!((0..100_000).any(|_| client.lenses("prices.py") == ["0: 4 references"]));
}

#[test]
fn every_way_to_name_the_project_finds_it() {
    let world = shop().with_files([(".git/HEAD", ""), ("package/empty.py", "")]);
    for (key, value) in [
        ("workspaceFolders", json!([folder(&world, "")])),
        ("workspaceFolders", json!([folder(&world, "package"), folder(&world, "")])),
        ("rootUri", json!(world.uri("package"))),
        ("rootUri", json!(world.uri("prices.py"))),
        ("rootPath", json!(world.project())),
        ("rootUri", Value::Null),
    ] {
        let mut client = LspClient::spawn(&world);
        client.initialize(json!({ key: value, "capabilities": {} }));
        client.open("prices.py", PRICES);
        assert_eq!(client.lenses("prices.py"), ["0: 2 references"], "{key}: {value}");
    }
}

#[test]
fn workspace_folders_come_and_go() {
    let world = shop().with_files([("../other/prices.py", PRICES), ("../other/shop.py", SHOP)]);
    let mut client = LspClient::start(&world);
    client.open("../other/prices.py", PRICES);
    assert_eq!(client.lenses("../other/prices.py"), ["0: 0 references"]);
    let other = [folder(&world, "../other")];

    let added = json!({ "event": { "added": other, "removed": [] } });
    client.notify("workspace/didChangeWorkspaceFolders", added);
    assert_eq!(
        client.references("../other/prices.py", TOTAL),
        ["../other/shop.py:0:19-24", "../other/shop.py:1:0-5"]
    );

    let removed = json!({ "event": { "added": [], "removed": other } });
    client.notify("workspace/didChangeWorkspaceFolders", removed);
    assert_eq!(client.lenses("../other/prices.py"), ["0: 0 references"]);
}

#[test]
fn the_home_folder_is_not_indexed_and_the_user_is_told() {
    let world = World::new().with_files([("../home/prices.py", PRICES), ("../home/shop.py", SHOP)]);
    let mut client = LspClient::spawn(&world);
    client.initialize(json!({ "rootUri": world.uri("../home"), "capabilities": {} }));
    client.open("../home/prices.py", PRICES);

    assert_eq!(client.lenses("../home/prices.py"), ["0: 0 references"]);
    let warning = client.expect_call("window/showMessage");
    assert!(warning["params"]["message"].as_str().unwrap().contains("home"), "{warning}");
}

#[test]
fn differently_escaped_uris_name_one_file() {
    let world = World::new().with_files([("../é @#/prices.py", PRICES), ("../é @#/shop.py", SHOP)]);
    let mut client = LspClient::spawn(&world);
    let escaped = world.uri("../é @#").replace('@', "%40").replace("%C3%A9", "%c3%a9");
    client.initialize(json!({ "rootUri": escaped, "capabilities": {} }));
    client.open("../é @#/shop.py", "from prices import total\n");

    let found = client.references("../é @#/prices.py", TOTAL);
    assert_eq!(found, ["../%C3%A9%20@%23/shop.py:0:19-24"]);
}

#[cfg(unix)]
#[test]
fn answers_keep_the_editors_spelling_of_a_symlinked_root() {
    let world = shop();
    std::os::unix::fs::symlink(world.project(), world.path("../link")).unwrap();
    let mut client = LspClient::spawn(&world);
    client.initialize(json!({ "rootUri": world.uri("../link"), "capabilities": {} }));
    client.open("../link/new.py", "from prices import total\n");

    assert_eq!(
        client.references("../link/prices.py", TOTAL),
        ["../link/new.py:0:19-24", "../link/shop.py:0:19-24", "../link/shop.py:1:0-5"]
    );
    client.open("shop.py", "");
    assert_eq!(client.lenses("../link/prices.py"), ["0: 1 reference"]);
}

#[test]
fn bad_input_gets_an_error_and_the_server_lives_on() {
    let world = shop();
    let mut client = LspClient::spawn(&world);
    assert_eq!(client.error_code("textDocument/codeLens", client.document("prices.py")), -32002);
    client.initialize(json!({ "rootUri": world.uri(""), "capabilities": {} }));

    for (body, code) in [(&b"{"[..], -32700), (b"", -32700), (b"\xff", -32700), (b"[]", -32600)] {
        client.send_body(body);
        assert_eq!(client.reply(&Value::Null)["error"]["code"], code, "{body:?}");
    }
    client.send_bytes(b"not a header\r\n\r\n");
    assert_eq!(client.reply(&Value::Null)["error"]["code"], -32700);
    assert_eq!(client.error_code("experimental/runnables", json!({})), -32601);
    assert_eq!(client.error_code("$/unknown", json!({})), -32601);
    assert_eq!(client.error_code("textDocument/references", json!({})), -32602);
    client.notify("unknown/notification", json!({}));
    client.notify("$/cancelRequest", json!({ "id": 999 }));
    client.send_body(br#"{"jsonrpc":"2.0","id":999,"result":null}"#);
    client.edit("shop.py", (0, 0), (9, 0), "a change to a file that is not open");
    client.close("never-opened.py");

    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);
}

#[test]
fn it_ends_on_exit_and_when_stdin_closes() {
    let world = shop();

    let mut client = LspClient::start(&world);
    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status().code(), Some(0));

    let mut client = LspClient::start(&world);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status().code(), Some(1));

    let mut client = LspClient::start(&world);
    client.send_bytes(b"Content-Length: 100\r\n\r\n{");
    client.close_stdin();
    assert_eq!(client.exit_status().code(), Some(0));
}
