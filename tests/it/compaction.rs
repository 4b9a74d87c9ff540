//! A conversation that outgrows the model's window: cleared results, summaries, and what survives.

use std::sync::atomic::{AtomicUsize, Ordering};

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Dialect, Gate, Reply, Request};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const TASK: &str = "Rename the widget, and never touch the vendor folder";
const NOTES: &str = "Chose the name gadget.";
const OVERFLOW: &str = "This model's maximum context length is 8192 tokens";
const SMALL_WINDOW: usize = 16_000;

/// In every dialect, `small` has a window of [`SMALL_WINDOW`] and `large` one of a million.
fn world() -> World {
    let world = World::new();
    let provider = |dialect: Dialect| {
        let table = world.model.provider_toml(dialect);
        format!(
            "{table}model.small.context_window = {SMALL_WINDOW}\nmodel.large.context_window = 1000000\n"
        )
    };
    let providers: String = Dialect::ALL.iter().copied().map(provider).collect();
    world.replace_config(&format!("model = 'chat/large'\nmode = 'accept-edits'\n{providers}"));
    world
}

fn prose(kilobytes: usize) -> String {
    "Some words about the widget, on and on. And more.\n".repeat(kilobytes * 20)
}

fn is_for_summary(request: &Request) -> bool {
    request.system.contains("summarise")
}

fn fits_small_window(request: &Request) -> bool {
    request.body.to_string().len() / 4 <= SMALL_WINDOW
}

/// Three turns, with signed reasoning and tool calls, that together exceed the small window.
fn fill(world: &World, session: &Session) {
    for (number, prompt) in [TASK, "Go on", "And the rest"].into_iter().enumerate() {
        let write = json!({"path": format!("part{number}.txt"), "content": "gadget\n"});
        world.model.script([
            Reply::empty().thinking("First a file.").and_call("write_file", write),
            Reply::text(prose(24)),
        ]);
        session.prompt(prompt);
    }
}

fn answer_with_notes(world: &World) {
    world
        .model
        .respond_with(|request| Reply::text(if is_for_summary(request) { NOTES } else { "Done." }));
}

#[test]
fn a_switch_to_a_smaller_window_summarises_in_every_dialect() {
    let own = Dialect::ALL.iter().map(|dialect| (dialect.provider(), dialect.provider()));
    let foreign = Dialect::ALL.iter().map(|dialect| ("claude", dialect.provider()));
    for (from, to) in own.chain(foreign) {
        let world = world();
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        session.set("model", &format!("{from}/large"));
        fill(&world, &session);
        let (story, earlier) = (session.story(), world.model.requests().len());
        answer_with_notes(&world);

        session.set("model", &format!("{to}/small"));
        session.prompt("Finish it");

        let requests = &world.model.requests()[earlier..];
        assert!(requests.iter().all(fits_small_window), "from {from} to {to}");
        let (last, summaries) = requests.split_last().unwrap();
        assert!(summaries.len() > 1, "a record larger than the window goes in pieces");
        assert!(summaries.iter().all(|one| is_for_summary(one) && one.calls().is_empty()));
        for kept in [TASK, NOTES, "part0.txt, part1.txt, part2.txt", "Finish it"] {
            assert_contains!(last.user_text(), kept);
        }
        assert_eq!(session.story()[..story.len()], story, "the user's transcript is whole");
    }
}

#[test]
fn old_results_are_cleared_first_and_reasoning_that_was_bound_to_them_goes_too() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("model", "claude/small");
    for number in 0..8 {
        let path = format!("{number}.txt");
        world.write(&path, format!("file {number}\n{}", prose(6)));
        let read = Reply::empty().thinking("Next.").and_call("read_file", json!({"path": path}));
        world.model.script([read]);
    }
    world.model.script([Reply::text("Done.")]);

    session.prompt(TASK);

    let requests = world.model.requests();
    assert!(requests.iter().all(|request| fits_small_window(request) && !is_for_summary(request)));
    let results = world.model.last_request().tool_results();
    assert_eq!(results.len(), 8);
    assert_contains!(results[0], "Cleared");
    assert_contains!(results[7], "file 7");
}

#[test]
fn results_that_alone_exceed_the_window_are_cut_and_say_so() {
    let world = world();
    let reads = (0..3).fold(Reply::empty(), |reply, number| {
        world.write(format!("{number}.txt"), format!("file {number}\n{}", prose(35)));
        reply.and_call("read_file", json!({"path": format!("{number}.txt")}))
    });
    world.model.script([reads, Reply::text("Done.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("model", "chat/small");

    session.prompt(TASK);

    let request = world.model.last_request();
    assert!(fits_small_window(&request));
    for (number, result) in request.tool_results().iter().enumerate() {
        assert_contains!(result, format!("file {number}"));
        assert_contains!(result, "Ask for a smaller part");
    }
}

#[test]
fn a_step_that_alone_fills_the_window_does_not_end_the_task() {
    let write = |content| json!({"path": "big.txt", "content": content});
    let long_call = Reply::call("write_file", write(prose(60)));
    let long_thought = Reply::call("write_file", write(prose(1))).thinking(prose(60));
    for &dialect in Dialect::ALL {
        for (step, is_summarised) in [(&long_call, true), (&long_thought, false)] {
            let world = world();
            let editor = world.editor(Profile::Plain);
            let session = editor.new_session();
            session.set("model", &format!("{}/small", dialect.provider()));
            world.model.script([step.clone()]);
            answer_with_notes(&world);

            session.prompt(TASK);

            assert!(world.model.requests().iter().all(fits_small_window), "{dialect:?}");
            let told = world.model.last_request().user_text();
            assert_contains!(told, TASK);
            assert_eq!(told.contains("changed: big.txt"), is_summarised, "{dialect:?}");
        }
    }
}

#[test]
fn a_providers_overflow_error_compacts_and_retries() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("model", "claude/large");
    fill(&world, &session);
    world.model.script([Reply::status(400, OVERFLOW), Reply::text(NOTES), Reply::text("Done.")]);

    session.prompt("Finish it");

    let request = world.model.last_request();
    assert_contains!(request.user_text(), TASK);
    assert_contains!(request.user_text(), NOTES);
    assert_eq!(request.thinking(), [""; 0]);
}

#[test]
fn an_overflow_is_known_in_the_words_of_local_servers_and_gateways() {
    for (status, message) in [
        (400, "However, the model is loaded with context length of only 4096 tokens"),
        (500, "Context size has been exceeded."),
        (400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192"),
        (400, "Prompt exceeds max length"),
        (400, "too many tokens: the prompt cannot exceed 4081"),
        (400, "litellm.ContextWindowExceededError"),
    ] {
        let world = world();
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        world.model.script([Reply::text(prose(24)), Reply::status(status, message)]);
        answer_with_notes(&world);

        session.prompt(TASK);
        session.prompt("Finish it");

        assert_contains!(world.model.last_request().user_text(), NOTES);
    }
}

#[test]
fn an_overflow_that_compaction_does_not_mend_ends_the_turn() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    fill(&world, &session);
    let earlier = world.model.requests().len();
    world.model.respond_with(|request| match is_for_summary(request) {
        true => Reply::text(NOTES),
        false => Reply::status(400, OVERFLOW),
    });

    assert_contains!(session.start("Finish it").error().message, "maximum context length");

    assert!(world.model.requests().len() - earlier <= 5);
}

#[test]
fn a_failed_or_cancelled_summary_loses_nothing() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    fill(&world, &session);
    let whole = world.model.last_request().turns;
    session.set("model", "chat/small");

    world.model.script([Reply::text(NOTES), Reply::status(400, "No summaries today")]);
    assert_contains!(session.start("Try").error().message, "No summaries today");
    let gate = Gate::new();
    world.model.script([Reply::text(NOTES).hold(&gate)]);
    let turn = session.start("Try again");
    gate.wait_until_reached();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");

    world.model.script([Reply::text("Done.")]);
    session.set("model", "chat/large");
    session.prompt("Finish it");
    assert_eq!(world.model.last_request().turns[..whole.len()], whole);
}

#[test]
fn a_summary_that_the_output_limit_cut_is_never_used() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    fill(&world, &session);
    let whole = world.model.last_request().turns;
    let cut = || Reply::text("Chose the na").output_limit();

    world.model.script([cut(), cut(), Reply::text("Done.")]);
    assert_contains!(session.start("/compact").error().message, "reached its output limit");
    assert_contains!(world.model.last_request().user_text(), "at most 500 words");
    session.prompt("Go on");
    assert_eq!(world.model.last_request().turns[..whole.len()], whole);

    world.model.script([cut(), Reply::text(NOTES), Reply::text("Done.")]);
    session.prompt("/compact");
    session.prompt("Finish it");
    assert_contains!(world.model.last_request().user_text(), &format!("Your notes:\n{NOTES}\n"));
}

#[test]
fn a_summary_outlasts_a_restart_but_not_a_rewind_to_before_it() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    fill(&world, &session);
    answer_with_notes(&world);
    session.set("model", "chat/small");
    session.prompt("Finish it");
    let summarised = world.model.last_request().turns;
    editor.kill();

    let editor = world.editor(Profile::Plain);
    let session = editor.load_session(&session.id);
    session.prompt("Anything else?");
    assert_eq!(world.model.last_request().turns[..summarised.len()], summarised);

    session.prompt("/rewind 2");
    session.prompt("Another way");
    let request = world.model.last_request();
    assert_eq!(request.user_text(), format!("{TASK}\nAnother way"));
    assert_eq!(request.calls().len(), 1);
}

/// A step of a long task: it reads, thinks aloud and sometimes writes.
fn step(number: usize) -> Reply {
    let reply = Reply::text(format!("Step {number}. {}", &prose(1)[..400]));
    if number.is_multiple_of(10) {
        reply
            .thinking("And then?")
            .and_call("write_file", json!({"path": format!("{number}.out"), "content": prose(1)}))
    } else {
        reply.and_call("read_file", json!({"path": "long.txt", "offset": number, "limit": 25}))
    }
}

#[test]
fn three_hundred_steps_fit_a_32k_window_in_every_dialect() {
    const WINDOW: usize = 32_768;
    let run = |dialect: Dialect| {
        let world = World::new().with_files([("long.txt", prose(20).as_str())]);
        world.replace_config(&format!(
            "model = '{}/small'\nmode = 'accept-edits'\n{}context_window = {WINDOW}",
            dialect.provider(),
            world.model.provider_toml(dialect)
        ));
        let steps = AtomicUsize::new(0);
        world.model.respond_with(move |request| {
            // As a provider would count, and more than Cowrite's own estimate.
            let tokens =
                format!("{:?}", (&request.system, &request.tools, &request.turns)).len() / 4;
            if tokens > WINDOW {
                return Reply::status(400, OVERFLOW);
            }
            if is_for_summary(request) {
                return Reply::text(NOTES);
            }
            match steps.fetch_add(1, Ordering::Relaxed) + 1 {
                number @ ..=300 => step(number).usage(tokens as u64, 100),
                _ => Reply::text("All done."),
            }
        });
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();

        let turn = session.start(TASK);
        // The kit's patience is for one event, not for a whole long turn.
        (1..=6).for_each(|part| drop(world.model.wait_for_requests(part * 50)));
        turn.finish();

        assert_eq!(session.tool_calls().len(), 300);
        assert!(world.path("300.out").exists());
        let requests = world.model.requests();
        let summaries = requests.iter().filter(|request| is_for_summary(request)).count();
        assert!((1..15).contains(&summaries), "{dialect:?} took {summaries} summaries");
        assert_eq!(requests.len(), 301 + summaries, "{dialect:?} overflowed");
        assert_contains!(world.model.last_request().user_text(), TASK);
    };
    Dialect::ALL.iter().copied().for_each(run);
}

#[test]
fn a_summary_keeps_mentions_the_text_of_commands_and_approved_plans() {
    let world = world();
    world.write("widget.rs", "struct Widget;\n");
    world.write(".cowrite/commands/fix.md", "Fix bug $1 with a test.");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    answer_with_notes(&world);
    let uri = world.uri("widget.rs");
    let mention = json!({"type": "resource_link", "name": "widget.rs", "uri": uri});
    let text = |text| json!({"type": "text", "text": text});
    session.start_with(json!([text("Port "), mention, text(" to Go")])).finish();
    session.prompt("/fix 12");
    session.set("mode", "plan");
    let (rejected, approved) = ("Delete it all.".to_owned(), prose(3));
    for plan in [&rejected, &approved] {
        world.model.script([Reply::call("present_plan", json!({"plan": plan}))]);
        let turn = session.start("Plan it");
        let permission = session.permission();
        if *plan == approved {
            permission.allow()
        } else {
            permission.reject()
        }
        turn.finish();
    }
    editor.kill();

    let editor = world.editor(Profile::Plain);
    let session = editor.load_session(&session.id);
    for _ in 0..2 {
        session.prompt("/compact");
        session.prompt("Go on");

        let told = world.model.last_request().user_text();
        assert_contains!(told, format!("Port [{uri}] to Go"));
        assert_contains!(told, "Fix bug 12 with a test.");
        assert_eq!(told.matches(&approved).count(), 1);
        assert!(!told.contains(&rejected));
    }
}
