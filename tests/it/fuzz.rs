//! Damaged input for each parser of our own, through the real binary. Nothing may panic, hang or
//! spoil the input that follows. `docs/limits.md` says how to run these for longer.

use std::fs;

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::fuzz::{Mutator, seeds};
use cowrite_tests::lsp::LspClient;
use cowrite_tests::model::{Dialect, Reply, frame_headers, sealed};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::files::call;

/// The fake editor keeps and searches every frame, so a long run takes a new one now and then.
fn batches(quick: u64) -> impl Iterator<Item = impl Iterator<Item = Mutator>> {
    const SIZE: u64 = 100;
    let all = seeds(quick);
    let end = all.end;
    all.step_by(SIZE as usize).map(move |first| (first..end.min(first + SIZE)).map(Mutator::new))
}

#[track_caller]
fn assert_no_panic(editor: &Editor) {
    let stderr = editor.stderr();
    assert!(!stderr.contains("panicked"), "{stderr}");
}

/// The turn may fail, but not for a bug. Whatever it asks for is rejected.
#[track_caller]
fn try_prompt(session: &Session, text: &str) -> bool {
    let turn = session.start(text);
    while let Some(permission) = session.permission_during(&turn) {
        permission.reject();
    }
    let outcome = turn.outcome();
    outcome
        .inspect_err(|error| assert!(!error.message.contains("bug"), "{}", error.message))
        .is_ok()
}

fn one_line(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.retain(|&byte| byte != b'\n');
    bytes.push(b'\n');
    bytes
}

#[test]
fn acp_answers_every_damaged_request_and_survives_every_damaged_line() {
    for batch in batches(200) {
        let world = World::new().with_files([("a.txt", "one\ntwo\n")]);
        world.model.respond_with(|_| Reply::text("Yes."));
        let editor = world.editor(Profile::Plain);
        let id = editor.new_session().id;
        let uri = world.uri("a.txt") + "#L1:2";
        let requests = [
            ("session/list", json!({"cwd": world.project(), "cursor": id})),
            ("session/set_mode", json!({"sessionId": id, "modeId": "plan"})),
            (
                "session/set_config_option",
                json!({"sessionId": id, "configId": "mode", "value": "plan"}),
            ),
            (
                "session/prompt",
                json!({"sessionId": id, "prompt": [
                    {"type": "text", "text": "Read this"},
                    {"type": "resource", "resource": {"uri": uri, "text": "one"}},
                ]}),
            ),
        ];
        for mut mutator in batch {
            let (method, mut params) = mutator.pick(&requests).clone();
            let notification = json!({"jsonrpc": "2.0", "method": method, "params": params});
            editor.send_raw(&one_line(mutator.json(&notification.to_string())));
            let fields = params.as_object_mut().unwrap();
            let field = mutator.random.usize(..fields.len());
            mutator.value(fields.values_mut().nth(field).unwrap());
            if let Err(error) = editor.request(method, params).outcome() {
                assert!(!error.message.contains("bug"), "{}", error.message);
            }
            assert_no_panic(&editor);
        }
    }
}

#[test]
fn lsp_answers_after_every_damaged_frame() {
    const CODE: &str = "def é(a):\n    return '😀'\n\né(1)\n";
    for batch in batches(200) {
        let world = World::new().with_files([("a.py", CODE), ("b.py", "def f(): pass\nf()\n")]);
        let mut client = LspClient::start(&world);
        client.open("a.py", CODE);
        let document =
            json!({"uri": world.uri("a.py"), "version": 2, "languageId": "", "text": CODE});
        let (start, end) =
            (json!({"line": 0, "character": 4}), json!({"line": 1, "character": 13}));
        let range = json!({"start": start, "end": end});
        let valid = json!({
            "textDocument": document, "position": start, "range": range,
            "contentChanges": [{"range": range, "text": "x\r\n"}],
            "context": {"includeDeclaration": true, "diagnostics": []},
        });
        for mut mutator in batch {
            let method = format!("textDocument/{}", mutator.pick(&["didChange", "didOpen"]));
            let notification = json!({"jsonrpc": "2.0", "method": method, "params": valid});
            let body = mutator.json(&notification.to_string());
            // A header is damaged only where no body follows, which would swallow the next frame.
            client.send_bytes(&mutator.bytes(b"Content-Type: text/plain; charset=utf-8\r\n\r\n"));
            client.send_body(&body);

            let mut params = valid.clone();
            mutator.value(&mut params);
            let method = mutator.pick(&["references", "codeLens", "codeAction", "hover"]);
            let code = client.error_code(&format!("textDocument/{method}"), params);
            assert_ne!(code, -32603, "{method}");
        }
        assert_eq!(client.references("b.py", (0, 4)), ["b.py:1:0-1"]);
    }
}

#[test]
#[cfg(unix)]
fn the_link_serves_on_after_every_damaged_request() {
    use std::io::{Read, Write};
    use std::os::unix::net::UnixStream;

    for batch in batches(200) {
        let world = World::new().with_files([("a.txt", "one\n")]);
        let editor = world.linked_editor(Profile::Plain);
        editor.type_after("a.txt", "one", " two");
        editor.sync();
        let socket = crate::link::sockets(&world).remove(0);
        let exchange = |line: Vec<u8>| {
            let (mut stream, mut answer) = (UnixStream::connect(&socket).unwrap(), String::new());
            stream.write_all(&one_line(line)).unwrap();
            stream.read_to_string(&mut answer).unwrap();
            answer.lines().for_each(|line| drop(serde_json::from_str::<Value>(line).unwrap()));
            answer
        };
        let requests = [
            json!({"method": "buffers", "roots": [world.project()]}),
            json!({"method": "edit", "path": world.path("b.txt"), "revision": 9, "text": "x"}),
            json!({"method": "diagnostics", "paths": [world.path("a.txt")], "waitMs": 0}),
        ];
        for mut mutator in batch {
            let request = mutator.pick(&requests).to_string();
            exchange(mutator.json(&request));
            assert_contains!(exchange(requests[0].to_string().into_bytes()), "one two");
        }
    }
}

/// A reply with reasoning, text, a call and usage, as each dialect of text streams it.
fn streams() -> [(Dialect, &'static str, Value); 5] {
    let chat = |delta| json!({"choices": [{"index": 0, "delta": delta}]});
    let function = json!({"name": "none", "arguments": "{\"a\":1}"});
    let start =
        |at, block| json!({"type": "content_block_start", "index": at, "content_block": block});
    let delta = |at, delta| json!({"type": "content_block_delta", "index": at, "delta": delta});
    let item = |stage, at, item| json!({"type": format!("response.output_item.{stage}"), "output_index": at, "item": item});
    let usage = json!({"input_tokens": 9, "output_tokens": 9, "cache_read_input_tokens": 9});
    let chat = json!([
        chat(json!({"reasoning_content": "Hm", "reasoning_details": [{"index": 0, "text": "Hm"}]})),
        chat(json!({"content": "Hé"})),
        chat(json!({"tool_calls": [{"index": 0, "id": "c1", "function": function}]})),
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}],
         "usage": {"prompt_tokens": 9, "completion_tokens": 9,
                   "prompt_tokens_details": {"cached_tokens": 2}}},
    ]);
    let claude = json!([
        {"type": "message_start", "message": {"usage": usage}},
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, json!({"type": "signature_delta", "signature": "s"})),
        start(1, json!({"type": "text", "text": ""})),
        delta(1, json!({"type": "text_delta", "text": "Hé"})),
        start(2, json!({"type": "tool_use", "id": "c1", "name": "none", "input": {}})),
        delta(2, json!({"type": "input_json_delta", "partial_json": "{}"})),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]);
    let responses = json!([
        item("done", 0, json!({"type": "reasoning", "id": "r", "encrypted_content": "e"})),
        item("added", 1, json!({"type": "message", "id": "m", "content": []})),
        {"type": "response.output_text.delta", "output_index": 1, "item_id": "m", "delta": "Hé"},
        item("done", 2, json!({"type": "function_call", "call_id": "c1", "name": "none",
                               "arguments": "{}"})),
        {"type": "response.completed", "response": {"status": "completed", "usage": usage}},
    ]);
    let gemini = json!([
        {"candidates": [{"content": {"parts": [{"text": "Hm", "thought": true}, {"text": "Hé"}]}}]},
        {"candidates": [{"finishReason": "STOP", "content": {"parts": [
            {"functionCall": {"name": "none", "args": {"a": 1}}, "thoughtSignature": "s"}]}}],
         "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 9,
                           "thoughtsTokenCount": 9, "cachedContentTokenCount": 2}},
    ]);
    let ollama = json!([
        {"message": {"thinking": "Hm", "content": "Hé", "tool_calls": [{"function": function}]}},
        {"done": true, "done_reason": "stop", "prompt_eval_count": 9, "eval_count": 9},
    ]);
    [
        (Dialect::Chat, "chat", chat),
        (Dialect::Anthropic, "claude", claude),
        (Dialect::Responses, "responses", responses),
        (Dialect::Gemini, "gemini_mock", gemini),
        (Dialect::Ollama, "ollama_mock", ollama),
    ]
}

#[test]
fn a_damaged_model_stream_costs_at_most_its_turn() {
    let streams = streams();
    for batch in batches(30) {
        let world = World::new();
        let known = world.model.config_toml();
        let others = streams.iter().map(|stream| world.model.provider_toml(stream.0));
        world.configure(&others.filter(|it| !known.contains(it.trim())).collect::<String>());
        world.model.respond_with(|_| Reply::text("Yes."));
        let editor = world.editor(Profile::Plain);
        for mut mutator in batch {
            let (dialect, provider, events) = mutator.pick(&streams);
            let (before, after) =
                if *dialect == Dialect::Ollama { ("", "\n") } else { ("data: ", "\n\n") };
            let events = events.as_array().unwrap();
            let damaged = mutator.random.usize(..events.len());
            let mut body = String::new();
            for (index, event) in events.iter().map(Value::to_string).enumerate() {
                let event = if index == damaged { mutator.json(&event) } else { event.into() };
                body += &format!("{before}{}{after}", String::from_utf8_lossy(&event));
            }
            if mutator.random.u8(..4) == 0 {
                body = mutator.text(&body);
            }
            world.model.script([Reply::http(200, "text/event-stream", &body)]);
            let session = editor.new_session();
            session.set("model", &format!("{provider}/small"));
            try_prompt(&session, "Go");
            // The mock refuses reasoning that it did not sign, as a provider would.
            world.model.take_refusals();
            assert!(try_prompt(&session, "/status"));
            assert_no_panic(&editor);
            session.call("session/close", json!({}));
        }
    }
}

/// The headers and payload of each frame of a Converse reply.
fn converse_frames() -> Vec<[Vec<u8>; 2]> {
    let delta = |at, delta| ("contentBlockDelta", json!({"contentBlockIndex": at, "delta": delta}));
    let call = json!({"toolUse": {"toolUseId": "c1", "name": "list_dir"}});
    let events = [
        ("messageStart", json!({"role": "assistant"})),
        delta(0, json!({"reasoningContent": {"redactedContent": "YQ=="}})),
        delta(0, json!({"reasoningContent": {"redactedContent": "YWJj"}})),
        delta(1, json!({"reasoningContent": {"text": "Hm", "signature": "s"}})),
        delta(2, json!({"text": "Hé"})),
        ("contentBlockStart", json!({"contentBlockIndex": 3, "start": call})),
        delta(3, json!({"toolUse": {"input": "{\"path\":\".\"}"}})),
        ("messageStop", json!({"stopReason": "tool_use"})),
        (
            "metadata",
            json!({"usage": {"inputTokens": 9, "outputTokens": 9, "cacheReadInputTokens": 9}}),
        ),
    ];
    events.map(|(name, payload)| [frame_headers("event", name), payload.to_string().into()]).into()
}

#[test]
fn a_damaged_binary_stream_costs_at_most_its_turn_and_a_bad_checksum_runs_no_call() {
    const CALL_END: usize = 7;
    for batch in batches(60) {
        let world = World::new();
        let provider = world.model.provider_toml(Dialect::Bedrock);
        world.replace_config(&format!("model = 'converse/small'\nretry.attempts = 1\n{provider}"));
        world.model.respond_with(|_| Reply::text("Yes."));
        let editor = world.editor(Profile::Plain);
        let makes_a_call = |frames: &[Vec<u8>]| {
            let kind = "application/vnd.amazon.eventstream";
            world.model.script([Reply::http(200, kind, &frames.concat())]);
            let session = editor.new_session();
            try_prompt(&session, "Go");
            // The mock refuses reasoning that it did not sign, as a provider would.
            world.model.take_refusals();
            assert!(try_prompt(&session, "/status"));
            assert_no_panic(&editor);
            session.call("session/close", json!({}));
            !session.tool_calls().is_empty()
        };
        let parts = converse_frames();
        let valid: Vec<_> =
            parts.iter().map(|[headers, payload]| sealed(headers, payload)).collect();
        assert!(makes_a_call(&valid));

        for mut mutator in batch {
            let (mut frames, at) = (valid.clone(), mutator.random.usize(..valid.len()));
            let [headers, payload] = &parts[at];
            // Damage within a frame is sealed anew, so that it gets past the checksums.
            let layer = mutator.random.u8(..4);
            frames[at] = match layer {
                0 => mutator.bytes(&valid[at]),
                1 => sealed(&mutator.bytes(headers), payload),
                _ => sealed(headers, &mutator.json(&String::from_utf8_lossy(payload))),
            };
            let is_spoilt =
                layer == 0 && !frames[at].is_empty() && !frames[at].starts_with(&valid[at]);
            let was_made = makes_a_call(&frames);
            assert!(!(was_made && is_spoilt && at <= CALL_END));
        }
    }
}

#[test]
fn a_damaged_written_call_is_either_shown_whole_or_made() {
    const CALLS: [&str; 5] = [
        "Well.\n<tool_call>\n{\"name\": \"list_dir\", \"arguments\": {\"path\": \"é\"}}\n</tool_call>",
        "```json\n[{name: 'list_dir', arguments: {'path': 'é', 'all': True,},}]\n```",
        "<function=list_dir>\n<parameter=path>\né\n</parameter>\n</function>",
        "[TOOL_CALLS]list_dir[ARGS]{\"path\": \"é\"}",
        "<|python_tag|>{\"name\": \"list_dir\", \"parameters\": \"{\\\"path\\\": \\\"é\\\"}\"}",
    ];
    let mut made = 0;
    for batch in batches(30) {
        let world = World::new();
        world.model.respond_with(|_| Reply::text("Yes."));
        let editor = world.editor(Profile::Plain);
        for mut mutator in batch {
            let valid = mutator.pick(&CALLS);
            let text = mutator.text(valid);
            world.model.script([Reply::text(&text)]);
            let session = editor.new_session();
            let has_ended_well = try_prompt(&session, "Go");
            let chunks = session.updates("agent_message_chunk");
            let shown: String =
                chunks.iter().filter_map(|it| it["content"]["text"].as_str()).collect();
            if !session.tool_calls().is_empty() {
                made += 1;
            } else if has_ended_well && !text.trim().is_empty() {
                assert_eq!(shown.trim(), text.trim());
            }
            assert_no_panic(&editor);
            session.call("session/close", json!({}));
        }
    }
    assert!(made > 0 || seeds(30).count() < 30, "no call survived its damage");
}

#[test]
fn a_damaged_patch_changes_nothing_unless_it_succeeds() {
    const OLD: &str = "one\r\ntwö\r\nthree\r\n\r\nfour";
    const PATCHES: [&str; 3] = [
        "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-twö\n+2\n@@ -4,2 +4,2 @@\n \n-four\n\
         \\ No newline at end of file\n+4\n--- a/b.txt\n+++ b/b.txt\n@@ -1,0 +2 @@\n+b\n",
        "*** Begin Patch\n*** Update File: a.txt\n@@ one\n-  twö\n+  2\n three\n\
         *** Update File: b.txt\n+end\n*** End of File\n*** End Patch\n",
        "diff --git \"a/\\141.txt\" \"b/\\141.txt\"\nindex 1..2 100644\n\
         --- \"a/\\141.txt\"\t2024-01-02 03:04:05 +0100\n+++ \"b/\\141.txt\"\n@@ -3 +3 @@\n-three\n+3\n",
    ];
    for batch in batches(30) {
        let world = World::new();
        let editor = world.editor(Profile::Plain);
        for mut mutator in batch {
            let files = ["a.txt", "b.txt"];
            files.iter().for_each(|file| world.write(file, OLD));
            let valid = mutator.pick(&PATCHES);
            let patch = mutator.text(valid);
            let apply = Reply::call("apply_patch", json!({"patch": patch}));
            world.model.script([apply, Reply::text("Done.")]);
            let session = editor.new_session();
            session.set("mode", "accept-edits");
            assert!(try_prompt(&session, "Go"));
            world.model.discard_script();
            if session.tool_calls()[0]["status"] != "completed" {
                files.iter().for_each(|file| assert_eq!(world.read(file), OLD, "{patch}"));
            }
            assert_no_panic(&editor);
            session.call("session/close", json!({}));
        }
    }
}

#[test]
fn damaged_front_matter_spoils_no_other_command() {
    const FILE: &str = "---\ndescription: Fix: a bug\nargument-hint: [id] [why]\nlist: &l\n  - 'a'\n  \
                        - {b: \"c\"}\nagain: *l\ntext: >\n  Two\n  lines\n---\nFix $1.\n";
    for batch in batches(200) {
        let world = World::new().with_files([(".cowrite/commands/sound.md", FILE)]);
        for (number, mut mutator) in batch.enumerate() {
            world.write(format!(".cowrite/commands/{number}.md"), mutator.bytes(FILE.as_bytes()));
        }
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        world.model.script([Reply::text("Yes.")]);
        session.prompt("/sound it");
        assert_contains!(world.model.last_request().user_text(), "Fix it.");
        assert_no_panic(&editor);
    }
}

#[test]
fn a_log_with_a_damaged_entry_loads_and_goes_on() {
    for batch in batches(30) {
        let world = World::new().with_files([("a.txt", "old\n")]);
        world.model.respond_with(|_| Reply::text("Yes."));
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        session.set("mode", "accept-edits");
        call(&world, &session, crate::files::edit("a.txt", "old", "new"));
        ["Again", "/undo", "/redo"].into_iter().for_each(|text| session.prompt(text));
        session.call("session/close", json!({}));
        let path = world.cowrite_home().join(format!("sessions/{}.jsonl", session.id));
        let log = fs::read_to_string(&path).unwrap();
        for mut mutator in batch {
            let damaged = mutator.random.usize(1..log.lines().count());
            let lines = log.lines().enumerate().flat_map(|(index, line)| {
                one_line(if index == damaged { mutator.json(line) } else { line.into() })
            });
            fs::write(&path, lines.collect::<Vec<u8>>()).unwrap();

            let loaded = editor.load_session(&session.id);

            try_prompt(&loaded, mutator.pick::<&str>(&["/undo", "/rewind 1", "/status", "/diff"]));
            let went_on = try_prompt(&loaded, "Go on");
            // Damage can name an unknown model, or break a signature that the provider checks.
            let was_refused = !world.model.take_refusals().is_empty();
            let was_choice = log.lines().nth(damaged).unwrap().starts_with("{\"choices\"");
            assert!(went_on || was_refused || was_choice);
            assert_no_panic(&editor);
            loaded.call("session/close", json!({}));
        }
    }
}

#[test]
fn a_call_whose_start_is_lost_or_repeated_is_drawn_at_most_once() {
    let world = World::new().with_files([("a.txt", "old\n")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    call(&world, &session, ("read_file", json!({"path": "a.txt"})));
    session.call("session/close", json!({}));
    let path = world.cowrite_home().join(format!("sessions/{}.jsonl", session.id));
    let log = fs::read_to_string(&path).unwrap();
    let start = log.split_inclusive('\n').find(|line| line.contains("\"call_started\"")).unwrap();

    for (copies, drawn) in [(0, 0), (1, 1), (2, 1)] {
        fs::write(&path, log.replace(start, &start.repeat(copies))).unwrap();
        let loaded = editor.load_session(&session.id);
        assert_eq!(loaded.tool_calls().len(), drawn);
        loaded.call("session/close", json!({}));
    }
}
