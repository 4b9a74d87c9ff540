//! JetBrains, from `cowrite setup` to a reopened session. The IDE is the fake client.

use std::fs;
use std::path::Path;

use cowrite_tests::acp::Profile;
use cowrite_tests::lsp::LspClient;
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains, binary};
use serde_json::{Value, json};

use crate::setup::run;

fn json_in(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).expect("the file")).expect("plain JSON")
}

#[test]
fn setup_writes_the_commands_that_the_fake_client_runs() {
    let world = World::new();
    let folder = world.home().join(".jetbrains");
    let template_folder = folder.join("cowrite-lsp4ij");

    let ran = run(&world, &["setup", "jetbrains", "--yes"], "");

    assert_contains!(ran.stdout, template_folder.display().to_string());
    let settings = json_in(&folder.join("acp.json"));
    let command = settings["agent_servers"]["Cowrite"]["command"].as_str().unwrap();
    assert!(Path::new(command).is_absolute());
    assert_eq!(fs::canonicalize(command).unwrap(), binary().canonicalize().unwrap());
    let mut sample: Value =
        serde_json::from_str(include_str!("../../editors/jetbrains/acp.json")).unwrap();
    sample["agent_servers"]["Cowrite"]["command"] = json!(command);
    assert_eq!(settings, sample);
    let template = json_in(&template_folder.join("template.json"));
    assert_eq!(template["programArgs"]["default"], format!("\"{command}\" lsp"));

    run(&world, &["setup", "jetbrains", "--remove", "--yes"], "");

    assert!(!template_folder.exists());
    assert_eq!(json_in(&folder.join("acp.json")), json!({}));
}

#[test]
fn a_lens_has_the_command_and_the_three_arguments_that_lsp4ij_handles() {
    let world = World::new().with_files([("a.py", "def one(): pass\none()\n")]);
    let mut client = LspClient::start(&world);

    let lenses = client.request("textDocument/codeLens", client.document("a.py"));

    let command = &lenses[0]["command"];
    assert_eq!(command["command"], "editor.action.showReferences");
    assert_eq!(command["arguments"][0], world.uri("a.py"));
    assert_eq!(command["arguments"][1], json!({"line": 0, "character": 4}));
    assert_eq!(command["arguments"][2][0]["range"]["start"]["line"], 1);
}

#[test]
fn prompt_approve_reject_cancel_switch_model_and_reopen() {
    let world = World::new().with_files([("a.txt", "one\ntwo\n")]);
    let write = |path| Reply::call("write_file", json!({"path": path, "content": "new\n"}));
    let editor = world.linked_editor(Profile::JetBrains);
    let session = editor.new_session();
    editor.buffer("a.txt");
    editor.sync();
    editor.type_after("a.txt", "two", " unsaved");
    editor.sync();

    world.model.script([Reply::call("grep", json!({"pattern": "unsaved"})), Reply::text("Found.")]);
    session.prompt("Search");
    assert_contains!(format!("{:?}", session.tool_calls()), "two unsaved");

    world.model.script([write("yes.txt"), Reply::text("Written.")]);
    let turn = session.start("Write");
    session.permission().allow();
    turn.finish();
    assert_eq!(world.read("yes.txt"), "new\n");

    world.model.script([write("no.txt")]);
    let turn = session.start("Write another");
    session.permission().reject();
    turn.finish();
    assert!(!world.path("no.txt").exists());

    let gate = Gate::new();
    world.model.script([Reply::empty().hold(&gate)]);
    let turn = session.start("Take your time");
    gate.wait_until_reached();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");

    session.call("session/set_model", json!({"modelId": "chat/large"}));
    world.model.script([Reply::text("Larger.")]);
    session.prompt("Who is there?");
    assert_eq!(world.model.last_request().model, "large");

    editor.quit();
    let restarted = world.editor(Profile::JetBrains);
    assert_eq!(restarted.load_session(&session.id).story(), session.story());
}
