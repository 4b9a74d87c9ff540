//! The course of a turn: calls at once, steering, limits, going in circles, and what it costs.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

fn read(path: &str) -> Reply {
    Reply::call("read_file", json!({"path": path}))
}

/// Each request of a million input tokens costs two dollars.
pub(crate) fn priced_world(settings: &str) -> World {
    let world = World::new().with_files([("a", "alpha\n")]);
    world.configure(&format!("{settings}\n[providers.chat.model.small]\ncontext_window = 9000000\nprice = {{ input = 2, output = 10 }}"));
    world
}

/// Never the same call twice.
pub(crate) fn explore_for_ever(world: &World, pause: std::time::Duration) {
    world.model.respond_with(move |request| {
        read(&format!("missing{}", request.calls().len())).usage(1_000_000, 0).pause(pause)
    });
}

#[test]
fn adjacent_reads_start_together_but_never_pass_an_edit() {
    let world = World::new().with_files([(".env", "A=1\n"), ("a", "old\n")]);
    let calls = read(".env")
        .and_call("read_file", json!({"path": "a"}))
        .and_call("edit_file", json!({"path": "a", "old_text": "old", "new_text": "new"}))
        .and_call("read_file", json!({"path": "a"}));
    world.model.script([calls, Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");

    let secret = session.permission();
    editor.wait_for("the second read, while the first waits", |frame| {
        frame["method"] == "fs/read_text_file"
    });
    assert_eq!(session.tool_calls().len(), 2);
    secret.allow();
    let edit = session.permission();
    assert_eq!(session.tool_calls().len(), 3);
    edit.allow();
    turn.finish();

    let results = world.model.last_request().tool_results();
    for (index, text) in [(0, "A=1"), (1, "old"), (3, "new")] {
        assert_contains!(results[index], text);
    }
}

#[test]
fn a_prompt_in_mid_turn_steers_the_next_step_and_a_command_waits() {
    let world = World::new().with_files([("a", "alpha\n")]);
    let gate = Gate::new();
    world.model.script([read("a").hold(&gate), Reply::text("In French, then.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let first = session.start("Translate a");
    gate.wait_until_reached();

    let (steering, command) = (session.start("Into French"), session.start("/cost"));
    // Its answer shows that the agent has read both prompts.
    session.set("effort", "low");
    gate.release();
    [first, steering, command].into_iter().for_each(|turn| turn.finish());

    let requests = world.model.requests();
    assert_eq!(requests.len(), 2);
    assert_eq!(requests[1].last_user_text(), "Into French");
    assert_contains!(requests[1].last_tool_result(), "alpha");
    assert_contains!(session.story().last().unwrap(), "price unknown");
}

#[test]
fn each_limit_stops_the_turn_with_its_name_and_the_next_prompt_goes_on() {
    for (limit, pause_ms, requests) in
        [("steps = 3", 0, 3..=3), ("cost_usd = 3.5", 0, 2..=2), ("time_s = 1", 600, 1..=2)]
    {
        let world = priced_world(&format!("[limits]\n{limit}"));
        explore_for_ever(&world, std::time::Duration::from_millis(pause_ms));
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();

        assert_eq!(session.start("Go").stop_reason(), "max_turn_requests");

        assert!(requests.contains(&world.model.requests().len()), "{limit}");
        let name = limit.split(' ').next().unwrap();
        assert_contains!(session.story().last().unwrap(), format!("`limits.{name}`"));
        world.model.script([Reply::text("Done.")]);
        session.prompt("continue");
    }
}

#[test]
fn a_cost_limit_that_cannot_hold_says_so() {
    let world = World::new().with_files([("a", "alpha\n")]);
    world.configure("[limits]\ncost_usd = 1");
    world.model.script([read("a"), Reply::text("Done.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    session.prompt("Go");

    assert_contains!(session.story().join("\n"), "price is unknown");
}

#[test]
fn going_in_circles_gets_a_warning_and_then_a_stop() {
    let world = World::new().with_files([("a", "alpha\n"), ("b", "beta\n")]);
    world.model.respond_with(|request| read(["a", "b"][request.calls().len() % 2]));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert_eq!(session.start("Go").stop_reason(), "max_turn_requests");

    assert_eq!(world.model.requests().len(), 6);
    assert_contains!(world.model.last_request().user_text(), "You are repeating");
    assert_contains!(session.story().last().unwrap(), "keeps repeating");
}

#[test]
fn the_same_call_between_different_edits_is_no_circle() {
    let world = World::new().with_files([("a", "alpha\n")]);
    world.configure("mode = 'accept-edits'");
    for number in 0..6 {
        let file = json!({"path": format!("{number}.txt"), "content": "new\n"});
        world.model.script([Reply::call("write_file", file), read("a")]);
    }
    world.model.script([Reply::text("Done.")]);

    world.editor(Profile::Plain).new_session().prompt("Go");

    assert_eq!(world.model.last_request().user_text(), "Go");
}

#[test]
fn a_second_read_is_a_pointer_until_the_file_changes_or_the_first_copy_goes() {
    let text = "A line that is worth some tokens.\n".repeat(20);
    let world = World::new().with_files([("a", text.as_str())]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let read_again = || {
        world.model.script([read("a"), Reply::text("Read.")]);
        session.prompt("Read a");
        world.model.last_request().last_tool_result()
    };

    assert_contains!(read_again(), "20\tA line");
    assert_contains!(read_again(), "Unchanged");
    world.write("a", format!("{text}More\n"));
    assert_contains!(read_again(), "21\tMore");

    world.model.script([Reply::text("Notes.")]);
    session.prompt("/compact the line numbers");
    assert_contains!(world.model.last_request().user_text(), "the line numbers");
    assert_contains!(read_again(), "21\tMore");
    assert_eq!(world.model.last_request().calls().len(), 1);
}

#[test]
fn cost_adds_up_over_summaries_and_restarts() {
    let world = priced_world("");
    let reply = || Reply::text("Yes.").usage(1_000_000, 100_000);
    world.model.script([reply(), reply(), reply()]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("One");
    session.prompt("/context");
    assert_contains!(session.story().last().unwrap(), "About 1100000 of 9000000 tokens");
    session.prompt("/compact");
    editor.kill();

    let editor = world.editor(Profile::Zed);
    let session = editor.resume_session(&session.id);
    session.prompt("Two");

    let usage = session.updates("usage_update").pop().unwrap();
    assert_eq!(usage["cost"], json!({"amount": 9.0, "currency": "USD"}));
    session.prompt("/cost");
    assert_contains!(session.story().last().unwrap(), "| 3 | 3000000 | 0 | 0 | 300000 | $9.0000 |");
}

#[test]
fn a_cost_limit_says_once_that_it_cannot_hold_after_a_switch_to_a_model_without_a_price() {
    let world = priced_world("[limits]\ncost_usd = 1");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    for (model, warnings) in [("chat/small", 0), ("chat/large", 1)] {
        world.model.script([read("a"), read("b"), Reply::text("Done.")]);
        session.set("model", model);

        session.prompt("Go");

        assert_eq!(session.story().join("\n").matches("price is unknown").count(), warnings);
    }
}
