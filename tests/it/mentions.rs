//! Prompts that hold more than text: images, embedded resources and links.

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn link(uri: &str) -> Value {
    json!({"type": "resource_link", "uri": uri, "name": "the mention"})
}

/// Sends "Explain" with `block`, and returns what the model read.
fn explain(world: &World, session: &Session, block: Value) -> String {
    world.model.script([Reply::text("Ok")]);
    session.start_with(json!([{"type": "text", "text": "Explain "}, block])).finish();
    world.model.last_request().user_text()
}

#[test]
fn an_image_reaches_the_model_in_each_dialect() {
    for model in ["chat/small", "claude/small"] {
        let world = World::new();
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("model", model);

        explain(&world, &session, json!({"type": "image", "mimeType": "image/png", "data": PIXEL}));

        let request = world.model.last_request();
        assert_eq!(request.image_count(), 1);
        assert_contains!(request.body.to_string(), PIXEL);
    }
}

#[test]
fn an_embedded_resource_is_taken_as_sent() {
    let world = World::new().with_files([("cart.py", "on disk\n")]);
    let editor = world.editor(Profile::Zed);
    let resource = json!({"uri": world.uri("cart.py"), "text": "unsaved\n"});

    let read =
        explain(&world, &editor.new_session(), json!({"type": "resource", "resource": resource}));

    assert_contains!(read, "Explain @cart.py");
    assert_contains!(read, "<attachment name=\"cart.py\">\nunsaved\n</attachment>");
}

#[test]
fn a_link_with_a_line_range_attaches_those_lines_of_the_buffer() {
    let world = World::new().with_files([("my café.py", "one\ntwo\nthree\nfour\n")]);
    let editor = world.editor(Profile::Zed);
    editor.type_after("my café.py", "two", " and a half");
    let uri = format!("{}?symbol=two#L2:3", world.uri("my café.py"));

    let read = explain(&world, &editor.new_session(), link(&uri));

    assert_contains!(
        read,
        "<attachment name=\"my café.py:2-3\">\ntwo and a half\nthree\n</attachment>"
    );
}

#[test]
fn a_link_that_cannot_be_followed_is_reported_to_both_sides() {
    let world = World::new().with_files([("../secret.txt", "hunter2\n")]);
    let editor = world.editor(Profile::Zed);

    for uri in
        ["zed:///agent/terminal-selection", &world.uri("gone.py"), &world.uri("../secret.txt")]
    {
        let session = editor.new_session();
        let read = explain(&world, &session, link(uri));

        assert_contains!(read, "is not attached");
        assert!(!read.contains("hunter2"));
        assert_contains!(session.story()[1], "`the mention` is not attached");
    }
}

#[test]
fn an_empty_prompt_is_refused() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert_eq!(session.start_with(json!([])).error().code, -32602);
    assert_eq!(session.start(" \n").error().code, -32602);
}

/// Sends two texts with a mention of `a.txt` between them, as an editor splits a sentence.
fn send_around(world: &World, session: &Session, before: &str, after: &str) {
    let text = |text: &str| json!({"type": "text", "text": text});
    let mention = link(&format!("file://{}", world.path("a.txt").display()));
    session.start_with(json!([text(before), mention, text(after)])).finish();
}

#[test]
fn a_commands_name_after_a_mention_is_part_of_the_sentence() {
    let world = World::new().with_files([("a.txt", "text\n")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for rest in [" /clear does nothing", " /logout fails"] {
        world.model.script([Reply::text("Ok")]);

        send_around(&world, &session, "In ", rest);

        assert_contains!(world.model.last_request().last_user_text(), format!("In @a.txt{rest}"));
    }
}

#[test]
fn a_mention_in_a_commands_argument_is_its_path_but_an_appended_file_is_not() {
    let command = (".claude/commands/fix.md", "First <$1>, all <$ARGUMENTS>");
    let world = World::new().with_files([("a.txt", "text\n"), command]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for (before, after, expected) in [
        ("/fix ", " at once", "First <a.txt>, all <a.txt at once>"),
        ("/fix 12", "The open file", "First <12>, all <12>"),
    ] {
        world.model.script([Reply::text("Ok")]);
        send_around(&world, &session, before, after);
        assert_contains!(world.model.last_request().last_user_text(), expected);
    }

    send_around(&world, &session, "/memory add Keep ", " sorted");
    session.prompt("/memory");
    assert_contains!(session.story().last().unwrap(), "Keep a.txt sorted");
}
