//! Typing beside the agent.

mod calls;
mod ledger;
mod property;
mod run;

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use serde_json::json;

#[test]
fn undo_does_not_take_punctuation_typed_after_a_write_for_formatting() {
    let world = World::new().with_files([("a.txt", "one\n")]);
    let edit = json!({"path": "a.txt", "old_text": "one", "new_text": "two"});
    world.model.script([Reply::call("edit_file", edit), Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Edit");
    let permission = session.permission();
    // One read comes before the write, and one after it.
    editor.type_before("fs/read_text_file", "a.txt", |_| {});
    editor.type_before("fs/read_text_file", "a.txt", |text| text.insert(3, ';'));
    permission.allow();
    turn.finish();

    session.prompt("/undo");

    assert_eq!(editor.buffer("a.txt"), "two;\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_separate_editor_is_the_parent_of_both_its_processes() {
    let parent = |pid: u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse::<u32>().ok())
    };
    let world = World::new();
    let (shared, own) = (world.linked_editor(Profile::Zed), world.separate_editor(Profile::Zed));
    own.type_after("new.txt", "", "typed");
    own.restart_lsp();

    assert_eq!([shared.pid(), shared.lsp_pid()].map(parent), [Some(std::process::id()); 2]);
    assert_eq!(parent(own.pid()), parent(own.lsp_pid()));
    assert_ne!(parent(own.pid()), parent(shared.pid()));
    assert!(own.quit().success());
}
