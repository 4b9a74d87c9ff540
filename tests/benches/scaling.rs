//! CPU time of the real binary for each kind of input, at one size and at ten times that size.
//! Fails if the larger costs more than 20 times the smaller. Linux only; arguments pick the kinds.

use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use cowrite_tests::bench::{BareClient, cpu};
use cowrite_tests::lsp::LspClient;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, binary};
use serde_json::{Value, json};

const RUNS: usize = 3;
const WORST_RATIO: f64 = 20.0;

/// Gives the milliseconds of CPU that an input of this size took.
type Measure = fn(usize) -> io::Result<f64>;

const KINDS: [(&str, usize, Measure); 26] = [
    ("ACP frame, bytes", 3_000_000, |n| {
        let world = World::new();
        let mut client = BareClient::start(&world)?;
        let params = json!({"_meta": {"padding": "x".repeat(n)}});
        let spent = cpu(client.pid(), || client.call("session/list", params).map(drop))?;
        client.quit().map(|()| spent)
    }),
    ("LSP changes to one buffer", 1_000, |n| {
        let world = World::new();
        let mut client = LspClient::start(&world);
        cpu(client.pid(), || {
            client.open("a.txt", &lines(n, "old"));
            (0..n as u32).for_each(|line| client.edit("a.txt", (line, 0), (line, 1), "x"));
            client.lenses("a.txt");
            Ok(())
        })
    }),
    ("reply of one line, deltas", 10_000, |n| {
        turn(&World::new(), stream(json!({"content": "word and word "}), n))
    }),
    ("reply of white space, deltas", 10_000, |n| {
        turn(&World::new(), stream(json!({"content": " \n"}), n))
    }),
    ("reasoning details, deltas", 10_000, |n| {
        let detail = json!({"type": "reasoning.text", "index": 0, "text": "word and word "});
        turn(&World::new(), stream(json!({"reasoning_details": [detail]}), n))
    }),
    ("call written as text, lines", 5_000, |n| {
        let call = format!(
            "{{name: 'write_file', arguments: {{path: 'a', content: '{}',}}}}",
            lines(n, "new")
        );
        turn(&World::new(), Reply::text(format!("<tool_call>{call}</tool_call>")))
    }),
    ("read_file, lines", 50_000, |n| tool(n, "read_file", json!({"path": "a.txt", "offset": n}))),
    ("write_file, lines", 5_000, |n| {
        tool(n, "write_file", json!({"path": "b.txt", "content": lines(n, "new")}))
    }),
    ("edit_file, places", 5_000, |n| {
        let edit =
            json!({"path": "a.txt", "old_text": "0 old", "new_text": "0 new", "replace_all": true});
        tool(n, "edit_file", edit)
    }),
    ("edit_file, edits up to their limit", 50, |n| tool(n * 10, "edit_file", edits(n))),
    ("edit_file, edits past their limit", 500, |n| tool(n * 10, "edit_file", edits(n))),
    ("edit_file with the most edits, lines", 5_000, |n| tool(n, "edit_file", edits(500))),
    ("edit_file that misses, lines", 5_000, |n| {
        let edit = json!({"path": "a.txt", "old_text": lines(n / 2, "odd"), "new_text": ""});
        tool(n, "edit_file", edit)
    }),
    ("apply_patch, hunks", 500, |n| {
        let hunks: String =
            (0..n).map(|at| format!("@@\n-line {0} old\n+line {0} new\n", at * 10)).collect();
        tool(n * 10, "apply_patch", json!({"patch": format!("--- a.txt\n+++ a.txt\n{hunks}")}))
    }),
    ("apply_patch, numbered hunks among equal lines", 500, |n| {
        let hunks = (0..n).map(|at| format!("@@ -{0} +{0} @@\n-old\n+new\n", at * 10 + 1));
        patch((0..n).map(|_| "old\n".repeat(10)), hunks)
    }),
    ("apply_patch, hunks of common lines", 500, |n| {
        // Each hunk spells its number in two kinds of line.
        let spelt = |at: usize, mark: &str| -> String {
            (0..13).map(|bit| format!("{mark}{}\n", at >> bit & 1)).collect()
        };
        let text = (0..n).map(|at| spelt(at, "") + "old\n");
        patch(text, (0..n).map(|at| format!("@@\n{}-old\n+new\n", spelt(at, " "))))
    }),
    ("apply_patch, hunks under headings", 250, |n| {
        let text = (0..n).map(|at| format!("fn f{at}\nold\n"));
        patch(text, (0..n).map(|at| format!("@@ fn f{at}\n-old\n+new\n")))
    }),
    ("apply_patch, parts for one file", 500, |n| {
        let part = |at| format!("--- a.txt\n+++ a.txt\n@@\n-line {at} old\n+line {at} new\n");
        tool(n, "apply_patch", json!({"patch": (0..n).map(part).collect::<String>()}))
    }),
    ("apply_patch, files", 100, |n| {
        let files: String = (0..n).map(|at| format!("*** Add File: {at}.txt\n+new\n")).collect();
        tool(1, "apply_patch", json!({"patch": files}))
    }),
    ("apply_patch, words in a header", 5_000, |n| {
        tool(1, "apply_patch", json!({"patch": format!("diff --git{}\n", " ab".repeat(n))}))
    }),
    ("edit_file that removes definitions", 300, |n| {
        let code: String = (0..n).map(|at| format!("def f{at}(): pass\n")).collect();
        let world = World::new();
        world.write("a.py", &code);
        let edit = json!({"path": "a.py", "old_text": code, "new_text": "x = 1\n"});
        turn(&world, Reply::call("edit_file", edit))
    }),
    ("command, parts", 50, |n| tool(1, "exec", json!({"command": "echo a; ".repeat(n)}))),
    ("command, words", 1_000, |n| {
        tool(1, "exec", json!({"command": format!("echo{}", " 'a' b\\ c".repeat(n))}))
    }),
    ("command's output, lines", 300_000, |n| tool(n, "exec", json!({"command": "cat a.txt"}))),
    ("front matter, keys", 300, |n| {
        let keys: String = (0..n).map(|key| format!("key{key}: a: b\n")).collect();
        let world = World::new();
        world.write(".cowrite/commands/go.md", format!("---\n{keys}---\nGo"));
        prompt(&world, "/go", Reply::text("Done."))
    }),
    ("session log, turns", 500, |n| {
        let world = World::new();
        turn(&world, Reply::text("Done."))?;
        let folder = world.cowrite_home().join("sessions");
        let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        let path = paths.find(|path| path.extension() == Some("jsonl".as_ref())).expect("a log");
        let log = fs::read_to_string(&path)?;
        let (header, entries) = log.split_once('\n').expect("a header");
        fs::write(&path, format!("{header}\n{}", entries.repeat(n)))?;
        let id = path.file_stem().and_then(|stem| stem.to_str());
        let load = json!({"sessionId": id, "cwd": world.project(), "mcpServers": []});
        let mut client = BareClient::start(&world)?;
        let spent = cpu(client.pid(), || client.call("session/load", load).map(drop))?;
        client.quit().map(|()| spent)
    }),
];

fn main() -> io::Result<ExitCode> {
    let wanted: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    writeln!(io::stdout(), "{}, the least of {RUNS} runs", binary().display())?;
    let mut verdict = ExitCode::SUCCESS;
    for (name, size, measure) in KINDS {
        if !wanted.is_empty() && !wanted.iter().any(|word| name.contains(word)) {
            continue;
        }
        let least =
            |size| (0..RUNS).try_fold(f64::MAX, |least, _| measure(size).map(|it| it.min(least)));
        let (small, large) = (least(size)?, least(size * 10)?);
        let ratio = large / small;
        writeln!(
            io::stdout(),
            "{name}: {size} in {small:.1} ms, ten times in {large:.1} ms, {ratio:.1}×"
        )?;
        if ratio > WORST_RATIO {
            verdict = ExitCode::FAILURE;
        }
    }
    Ok(verdict)
}

fn lines(count: usize, word: &str) -> String {
    (0..count).map(|number| format!("line {number} {word}\n")).collect()
}

/// Of every tenth line.
fn edits(count: usize) -> Value {
    let edit = |at| json!({"old_text": format!("line {} old", at * 10), "new_text": "new"});
    json!({"path": "a.txt", "edits": (0..count).map(edit).collect::<Vec<_>>()})
}

fn patch(
    text: impl Iterator<Item = String>,
    hunks: impl Iterator<Item = String>,
) -> io::Result<f64> {
    let world = World::new();
    world.write("a.txt", text.collect::<String>());
    let patch = format!("--- a.txt\n+++ a.txt\n{}", hunks.collect::<String>());
    turn(&world, Reply::call("apply_patch", json!({"patch": patch})))
}

/// The mock cuts any text into 200 deltas at most, so this stream is written out.
fn stream(delta: Value, count: usize) -> Reply {
    let event = |choice: Value| format!("data: {}\n\n", json!({"choices": [choice]}));
    let body = event(json!({"delta": delta})).repeat(count)
        + &event(json!({"delta": {"content": "."}, "finish_reason": "stop"}));
    Reply::http(200, "text/event-stream", &body)
}

/// A call in a project whose `a.txt` has `count` lines.
fn tool(count: usize, name: &str, arguments: Value) -> io::Result<f64> {
    let world = World::new();
    world.write("a.txt", lines(count, "old"));
    turn(&world, Reply::call(name, arguments))
}

fn turn(world: &World, reply: Reply) -> io::Result<f64> {
    prompt(world, "Go", reply)
}

fn prompt(world: &World, text: &str, reply: Reply) -> io::Result<f64> {
    world.model.script([reply]);
    world.model.respond_with(|_| Reply::text("Done."));
    let mut client = BareClient::start(world)?;
    let spent = cpu(client.pid(), || {
        let opening = json!({"cwd": world.project(), "mcpServers": []});
        let id = client.call("session/new", opening)?["sessionId"].take();
        client.call("session/set_mode", json!({"sessionId": id, "modeId": "accept-edits"}))?;
        let prompt = json!({"sessionId": id, "prompt": [{"type": "text", "text": text}]});
        client.call("session/prompt", prompt).map(drop)
    })?;
    client.quit().map(|()| spent)
}
