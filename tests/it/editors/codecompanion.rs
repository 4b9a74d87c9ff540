//! The main job in real Neovim with the real CodeCompanion plugin.

use cowrite_tests::assert_contains;
use cowrite_tests::editors::{Neovim, offline};
use cowrite_tests::model::{Gate, Reply};
use serde_json::json;

use super::{MORE_TYPING, PROGRAM, TYPING, change_greeting, find_typing, greeting_project};

const CHAT: &str = "require('codecompanion').last_chat()";

/// Opens `main.rs` and a chat beside it, and counts the plugin's events in the table `seen`.
fn open_chat(neovim: &mut Neovim) {
    neovim.lua(
        "_G.seen = {}
         vim.api.nvim_create_autocmd('User', { pattern = 'CodeCompanion*', callback = function(event)
           seen[event.match] = (seen[event.match] or 0) + 1
         end })",
    );
    neovim.keys(":edit main.rs<CR>");
    neovim.wait_for_lenses("main.rs", &["1: 1 reference", "5: 0 references"]);
    neovim.keys(":Cowrite<CR>");
    neovim.wait_for(
        &format!("vim.tbl_get({CHAT}, 'acp_connection', 'session_id') ~= nil"),
        json!(true),
    );
}

/// Runs a subcommand, and takes the first entry of its picker that contains `text`.
fn pick(neovim: &mut Neovim, subcommand: &str, text: &str) {
    neovim.lua(&format!(
        "_G.picked = false
         vim.ui.select = function(entries, _, choose)
           for index, entry in ipairs(entries) do
             if entry:lower():find('{text}', 1, true) then
               choose(entry, index)
               _G.picked = true
               return
             end
           end
           _G.picked = entries
         end"
    ));
    neovim.keys(&format!(":Cowrite {subcommand}<CR>"));
    neovim.wait_for("picked", json!(true));
}

fn keys_in_chat(neovim: &mut Neovim, keys: &str) {
    neovim.lua(&format!("vim.api.nvim_set_current_win({CHAT}.ui.winnr)"));
    neovim.keys(keys);
}

fn keys_in_program(neovim: &mut Neovim, keys: &str) {
    neovim.lua("vim.api.nvim_set_current_win(vim.fn.bufwinid('main.rs'))");
    neovim.keys(keys);
}

fn ask(neovim: &mut Neovim, prompt: &str) {
    keys_in_chat(neovim, &format!("Go{prompt}<Esc><CR>"));
}

/// Presses `key` at the approval of turn number `turn`, and waits for that turn's end.
fn answer(neovim: &mut Neovim, turn: usize, key: &str) {
    neovim.wait_for("seen.CodeCompanionToolApprovalRequested", json!(turn));
    keys_in_chat(neovim, key);
    neovim.wait_for("seen.CodeCompanionChatDone", json!(turn));
}

fn wait_for_chat_text(neovim: &mut Neovim, text: &str) {
    let chat = format!("vim.fn.join(vim.fn.getbufline({CHAT}.bufnr, 1, '$'))");
    neovim.wait_for(&format!("{chat}:find([[{text}]], 1, true) and true or {chat}"), json!(true));
}

#[test]
#[ignore = "needs CodeCompanion: see docs/editors.md"]
fn the_main_job() {
    offline(|| {
        let world = greeting_project();
        let model = &world.model;
        let neovim = &mut Neovim::start(&world).with_codecompanion();
        open_chat(neovim);

        let gate = Gate::new();
        model.script([
            Reply::text("Streaming")
                .hold(&gate)
                .and_call("read_file", json!({ "path": "main.rs" })),
            change_greeting("hi", "hello"),
            Reply::text("It says hello now."),
        ]);
        ask(neovim, "Say hello");
        wait_for_chat_text(neovim, "Streaming");
        gate.release();
        wait_for_chat_text(neovim, "+    println!(\"hello\");");
        answer(neovim, 1, "g2");
        let approved = PROGRAM.replace("\"hi\"", "\"hello\"");
        assert_eq!(world.read("main.rs"), approved);
        neovim.wait_for("vim.fn.getbufoneline('main.rs', 2)", json!("    println!(\"hello\");"));

        pick(neovim, "model", "large");
        model.script([change_greeting("hello", "bye")]);
        ask(neovim, "Say bye");
        answer(neovim, 2, "g3");
        assert_eq!(model.last_request().model, "large");
        assert_eq!((world.read("main.rs"), neovim.text("main.rs")), (approved.clone(), approved));

        let never = Gate::new();
        model.script([Reply::text("Pondering").hold(&never)]);
        ask(neovim, "Think");
        wait_for_chat_text(neovim, "Pondering");
        keys_in_chat(neovim, "q");
        neovim.wait_for("seen.CodeCompanionChatDone", json!(3));

        neovim.lua(&format!("{CHAT}:close()"));
        pick(neovim, "resume", "say hello");
        wait_for_chat_text(neovim, "It says hello now.");
        model.script([Reply::text("Welcome back.")]);
        ask(neovim, "Again");
        wait_for_chat_text(neovim, "Welcome back.");
        assert_contains!(model.last_request().user_text(), "Say bye");
    });
}

#[test]
#[ignore = "needs CodeCompanion: see docs/editors.md"]
fn a_selection_is_asked_about_and_a_waiting_approval_is_announced() {
    offline(|| {
        let world = greeting_project();
        let model = &world.model;
        let neovim = &mut Neovim::start(&world).with_codecompanion();
        open_chat(neovim);

        let gate = Gate::new();
        let edit = json!({ "path": "main.rs", "old_text": "hi", "new_text": "hello" });
        let reply = Reply::text("Looking").hold(&gate).and_call("edit_file", edit);
        model.script([reply, Reply::text("Done.")]);
        keys_in_program(neovim, "ggVj:Cowrite ask Is this polite?<CR>");
        wait_for_chat_text(neovim, "Looking");
        let question = model.last_request().last_user_text();
        assert_contains!(question, "Is this polite?\n\n`main.rs`, lines 1-2");
        assert_contains!(question, "println!(\"hi\");\n````");

        keys_in_program(neovim, "gg");
        gate.release();
        let is_told = "vim.fn.execute('messages'):find('waiting for your approval') ~= nil";
        neovim.wait_for(is_told, json!(true));
        neovim.keys(":Cowrite<CR>g2");
        neovim.wait_for("seen.CodeCompanionChatDone", json!(1));
        assert_contains!(world.read("main.rs"), "hello");

        pick(neovim, "mode", "plan");
        let mode = format!("{CHAT}.acp_connection:_find_config_option('mode').currentValue");
        neovim.wait_for(&mode, json!("plan"));
    });
}

#[test]
#[ignore = "needs CodeCompanion: see docs/editors.md"]
fn an_edit_joins_unsaved_typing() {
    offline(|| {
        let world = greeting_project();
        let model = &world.model;
        let neovim = &mut Neovim::start(&world).with_codecompanion();
        open_chat(neovim);
        keys_in_program(neovim, &format!("Go{TYPING}<Esc>"));
        neovim
            .wait_for_lenses("main.rs", &["1: 2 references", "5: 0 references", "8: 0 references"]);

        model.script([find_typing(), change_greeting("hi", "hello"), Reply::text("Done.")]);
        ask(neovim, "Say hello");
        neovim.wait_for("seen.CodeCompanionToolApprovalRequested", json!(1));
        assert_contains!(model.last_request().last_tool_result(), TYPING);
        keys_in_program(neovim, &format!("GA{MORE_TYPING}<Esc>"));
        answer(neovim, 1, "g2");

        let typed = format!("{PROGRAM}{TYPING}{MORE_TYPING}\n");
        assert_eq!(neovim.text("main.rs"), typed.replace("\"hi\"", "\"hello\""));
        assert_eq!(world.read("main.rs"), PROGRAM);
        keys_in_program(neovim, "u");
        assert_eq!(neovim.text("main.rs"), typed);
    });
}
