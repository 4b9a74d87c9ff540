//! What holds in every dialect, and across a switch between any two.
//!
//! The model server refuses an invalid history, so a turn that finishes has passed its rules.

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Dialect, Reply, Request};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

/// Each provider's table ends with `extra`, in which `NAME` stands for the provider.
fn world_with(extra: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n"), ("b.txt", "beta\n")]);
    world.write("dot.png", b"\x89PNG\r\n\x1a\n\0\0");
    let providers = Dialect::ALL.iter().map(|&dialect| {
        world.model.provider_toml(dialect) + &extra.replace("NAME", dialect.provider())
    });
    let providers: String = providers.collect();
    world.replace_config(&format!("model = 'chat/small'\n[retry]\nattempts = 1\n{providers}"));
    world
}

fn switch(session: &Session, dialect: Dialect, model: &str) {
    session.set("model", &format!("{}/{model}", dialect.provider()));
}

fn read(path: &str) -> Reply {
    Reply::call("read_file", json!({"path": path}))
}

fn read_both() -> Reply {
    read("a.txt").and_call("read_file", json!({"path": "b.txt"}))
}

#[test]
fn every_ordered_pair_switches_there_and_back_with_calls_and_reasoning() {
    let world = world_with("");
    let editor = world.editor(Profile::Plain);
    for &from in Dialect::ALL {
        for &to in Dialect::ALL {
            let session = editor.new_session();
            session.set("effort", "high");
            let rounds: [(_, _, &[&str]); 3] = [
                (from, "small", &["thought 0"]),
                (to, "large", &["thought 1"]),
                (from, "small", &["thought 0", "afterthought 0", "thought 2"]),
            ];
            for (round, (dialect, model, replayed)) in rounds.into_iter().enumerate() {
                let calls = read_both().thinking(format!("thought {round}"));
                let answer = Reply::text("done").thinking(format!("afterthought {round}"));
                world.model.script([calls, answer]);
                switch(&session, dialect, model);
                session.prompt("read both");

                let (request, case) = (world.model.last_request(), (from, to, round));
                assert_eq!((request.dialect, request.model.as_str()), (dialect, model));
                assert_eq!(request.thinking(), replayed, "{case:?}");
                assert_eq!(request.assistant_text(), vec!["done"; round].join("\n"), "{case:?}");
                assert_eq!(request.calls().len(), 2 * (round + 1), "{case:?}");
                for pair in request.tool_results().chunks(2) {
                    assert_contains!(pair[0], "alpha");
                    assert_contains!(pair[1], "beta");
                }
            }
        }
    }
}

#[test]
fn every_ordered_pair_switches_when_the_turn_failed_after_its_calls() {
    let world = world_with("");
    let editor = world.editor(Profile::Plain);
    for &from in Dialect::ALL {
        for &to in Dialect::ALL {
            let session = editor.new_session();
            let calls = read_both().thinking("mine");
            world.model.script([calls, read("a.txt").cut(), Reply::text("done")]);
            switch(&session, from, "small");
            assert_contains!(session.start("read both").error().message, "cut off");

            switch(&session, to, "large");
            session.prompt("go on");

            let request = world.model.last_request();
            let counts = (request.calls().len(), request.thinking().len());
            assert_eq!(counts, (2, 0), "{from:?} to {to:?}");
        }
    }
}

#[test]
fn ids_that_only_their_origin_accepts_stay_distinct_elsewhere_and_return_to_it() {
    let world = world_with("");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let native = ["functions.read:0", "functions_read_0"];
    let second = json!({"path": "b.txt"});
    let calls = read("a.txt").with_id(native[0]).and_call("read_file", second).with_id(native[1]);
    world.model.script([calls]);
    world.model.respond_with(|_| Reply::text("done"));
    let ids = || -> Vec<String> {
        session.prompt("go");
        world.model.last_request().calls().iter().map(|call| call.id.clone()).collect()
    };
    assert_eq!(ids(), native);

    for &dialect in Dialect::ALL {
        switch(&session, dialect, "large");
        let ids = ids();
        assert_ne!(ids[0], ids[1], "{dialect:?}");
    }

    switch(&session, Dialect::Chat, "small");
    assert_eq!(ids(), native);
}

#[test]
fn a_text_only_model_gets_a_note_for_each_image_and_the_next_model_the_images() {
    let world = world_with("[providers.NAME.model.small]\nimages = false\n");
    world.model.script([read("dot.png")]);
    world.model.respond_with(|_| Reply::text("a dot"));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    switch(&session, Dialect::Chat, "large");
    session
        .start_with(json!([{"type": "image", "mimeType": "image/png", "data": "AAAA"}]))
        .finish();

    for &dialect in Dialect::ALL {
        switch(&session, dialect, "small");
        session.prompt("and now?");
        let request = world.model.last_request();
        assert_eq!(request.image_count(), 0, "{dialect:?}");
        assert_contains!(request.user_text(), "cannot see images");
        assert_contains!(request.last_tool_result(), "cannot see images");

        switch(&session, dialect, "large");
        session.prompt("and now?");
        assert_eq!(world.model.last_request().image_count(), 2, "{dialect:?}");
    }
}

fn image(data: &str) -> Value {
    json!([{"type": "image", "mimeType": "image/png", "data": data}])
}

#[test]
fn an_image_that_the_server_refuses_does_not_end_the_session() {
    let world = world_with("");
    world.model.respond_with(|_| Reply::text("Yes."));
    let editor = world.editor(Profile::Plain);
    let refusals = [
        (500, "image input is not supported"),
        (404, "No endpoints found that support image input"),
        (400, "small is not a multimodal model"),
        (400, "unknown variant `image_url`, expected `text`"),
        (400, "Could not process image"),
        (400, "Images are too large"),
    ];
    for (&dialect, (status, message)) in Dialect::ALL.iter().zip(refusals) {
        let session = editor.new_session();
        switch(&session, dialect, "small");
        world.model.script([Reply::status(status, message)]);

        session.start_with(image("AAAA")).finish();
        assert_contains!(session.story().join("\n"), "without the images");
        session.prompt("Never mind");
        assert_eq!(world.model.last_request().image_count(), 0, "{message}");
        assert_contains!(world.model.last_request().user_text(), "the server refused it");

        session.start_with(image("BBBB")).finish();
        assert_eq!(world.model.last_request().image_count(), 1, "{message}");
        switch(&session, dialect, "large");
        session.prompt("And you?");
        assert_eq!(world.model.last_request().image_count(), 2, "{message}");
    }
}

#[test]
fn no_other_failure_costs_an_image() {
    let world = world_with("");
    let editor = world.editor(Profile::Plain);
    for (status, message) in
        [(400, "Bad revision"), (503, "The image service is busy"), (401, "No key for images")]
    {
        world.model.script([Reply::status(status, message)]);
        let session = editor.new_session();
        assert_contains!(session.start_with(image("AAAA")).error().message, message);
    }
    world.model.script([Reply::status(400, "This model makes images")]);
    assert_contains!(editor.new_session().start("Words").error().message, "makes images");
}

#[test]
fn a_stream_without_its_end_is_no_success_and_runs_no_call() {
    let world = world_with("");
    let editor = world.editor(Profile::Plain);
    for &dialect in Dialect::ALL {
        let session = editor.new_session();
        switch(&session, dialect, "small");
        for reply in [Reply::text("half").thinking("hm"), read_both()] {
            for broken in [reply.clone().cut(), reply.unfinished()] {
                world.model.script([broken]);
                assert_contains!(session.start("go").error().message, "cut off");
            }
        }
        assert!(session.tool_calls().is_empty(), "{dialect:?}");
    }
}

/// Prints `42!`, then runs until the file `go` exists.
#[cfg(unix)]
fn then_wait(reply: Reply) -> Reply {
    let command = "echo $((6 * 7))!; until [ -e go ]; do sleep 0.05; done";
    reply.and_call("exec", json!({"command": command}))
}

#[cfg(unix)]
#[test]
fn after_a_kill_in_the_second_of_two_tools_each_call_has_one_result() {
    let world = world_with("");
    world.model.script([then_wait(read("a.txt")).thinking("hm")]);
    world.model.respond_with(|_| Reply::text("I see."));
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let live = editor.new_session();
    switch(&live, Dialect::Anthropic, "small");
    let _turn = live.start("go");
    live.wait_to_see("42!");
    editor.kill();
    world.write("go", "");

    let editor = world.editor(Profile::Plain);
    let session = editor.load_session(&live.id);
    for &dialect in Dialect::ALL {
        switch(&session, dialect, "small");
        session.prompt("what happened?");
        let results = world.model.last_request().tool_results();
        assert_eq!(results.len(), 2, "{dialect:?}");
        assert_contains!(results[0], "alpha");
        assert_contains!(results[1], "Interrupted");
    }
}

#[cfg(unix)]
#[test]
fn a_message_sent_while_a_tool_runs_follows_all_results() {
    let world = world_with("");
    world.model.script([then_wait(Reply::empty()).and_call("read_file", json!({"path": "a.txt"}))]);
    world.model.respond_with(|_| Reply::text("done"));
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    let first = session.start("go");
    session.wait_to_see("42!");

    let second = session.start("one more thing");
    // Requests are read in order, so once this one is answered the message has arrived.
    editor.new_session();
    world.write("go", "");
    first.finish();
    second.finish();

    let request = world.model.last_request();
    assert_eq!(request.tool_results().len(), 2);
    assert_contains!(request.last_user_text(), "one more thing");
}

fn without_cache_marks(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let kept = items.iter().filter(|item| item.get("cachePoint").is_none());
            kept.map(without_cache_marks).collect()
        }
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| *name != "cache_control");
            kept.map(|(name, value)| (name.as_str(), without_cache_marks(value))).collect()
        }
        other => other.clone(),
    }
}

/// The conversation as it was sent, and all else that a cache reads.
fn conversation_and_setting(request: &Request) -> (Vec<Value>, Vec<Value>) {
    let body = without_cache_marks(&request.body);
    let conversation = ["messages", "input", "contents"].iter().find_map(|f| body[f].as_array());
    let setting = ["system", "instructions", "systemInstruction", "tools", "toolConfig"];
    (conversation.expect("a conversation").clone(), setting.map(|f| body[f].clone()).into())
}

#[test]
fn over_ten_turns_a_mode_change_and_a_restart_each_request_extends_the_one_before() {
    for &dialect in Dialect::ALL {
        let world = world_with("");
        let mut editor = world.editor(Profile::Plain);
        editor.allow_everything();
        let mut session = editor.new_session();
        switch(&session, dialect, "small");
        for turn in 0..10 {
            match turn {
                3 => drop(session.set("mode", "plan")),
                5 => drop(session.set("mode", "accept-edits")),
                7 => {
                    editor.kill();
                    world.write("AGENTS.md", "Written since the session began.\n");
                    editor = world.editor(Profile::Plain);
                    session = editor.load_session(&session.id);
                }
                _ => {}
            }
            let file = json!({"path": format!("{dialect:?}{turn}.txt"), "content": "new\n"});
            let calls = read("a.txt").and_call("write_file", file).thinking(format!("hm {turn}"));
            world.model.script([calls, Reply::text("done")]);
            session.prompt("go");
        }

        let requests = world.model.requests();
        let sent: Vec<_> = requests.iter().map(conversation_and_setting).collect();
        assert_eq!(sent.len(), 20);
        for (before, after) in sent.iter().zip(&sent[1..]) {
            assert_eq!(before.1, after.1, "{dialect:?}");
            assert_eq!(before.0, after.0[..before.0.len()], "{dialect:?}");
        }
    }
}

#[test]
fn a_base_url_works_as_people_copy_it_and_one_without_its_version_gets_a_hint() {
    let configured = |dialect: Dialect, old: &str, new: &str| {
        let world = World::new();
        let table = world.model.provider_toml(dialect);
        let table = table.replace(&format!("{old}\"\nmodels"), &format!("{new}\"\nmodels"));
        world.replace_config(&format!("model = '{}/small'\n{table}", dialect.provider()));
        world
    };
    for (dialect, ending, path) in [
        (Dialect::Chat, "/chat/completions", "/v1/chat/completions"),
        (Dialect::Responses, "/responses/", "/v1/responses"),
        (Dialect::Anthropic, "/messages", "/v1/messages"),
        (Dialect::Ollama, "/v1", "/api/chat"),
        (Dialect::Ollama, "/api", "/api/chat"),
    ] {
        let world = configured(dialect, "", ending);
        world.model.script([Reply::text("Yes.")]);
        world.editor(Profile::Plain).new_session().prompt("go");
        assert_eq!(world.model.last_request().path, path);
    }

    let world = configured(Dialect::Anthropic, "/v1", "");
    world.model.respond_with(|_| Reply::status(404, "No such page"));
    let editor = world.editor(Profile::Plain);
    assert_contains!(editor.new_session().start("go").error().message, "usually ends in /v1");
    world.model.take_refusals();
}
