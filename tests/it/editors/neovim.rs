//! Neovim with the plugin, against `cowrite lsp`, and through it against the agent.

use std::path::{Path, PathBuf};

use cowrite_tests::editors::{Neovim, offline, path_from};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

use super::{MORE_TYPING, PROGRAM, TYPING, change_greeting, find_typing, greeting_project};

fn shop() -> World {
    World::new().with_files([
        ("prices.py", "def total():\n    return 1\n"),
        ("shop.py", "from prices import total\nprint('😀', total())\n"),
    ])
}

fn open_shop() -> (World, Neovim) {
    let world = shop();
    let mut neovim = Neovim::start(&world);
    neovim.keys(":edit prices.py<CR>");
    neovim.wait_for_lenses("prices.py", &["1: 2 references"]);
    (world, neovim)
}

#[test]
fn a_lens_and_the_references_key_fill_the_quickfix_list() {
    let (_world, mut neovim) = open_shop();

    neovim.wait_to_see("2 references");
    neovim.keys("wgrx");
    neovim.wait_for_quickfix(&["shop.py:1:20", "shop.py:2:15"]);

    neovim.keys(":cclose<CR>grr");
    neovim.wait_for_quickfix(&["prices.py:1:5", "shop.py:1:20", "shop.py:2:15"]);
}

#[test]
fn unsaved_typing_changes_the_count_in_another_file() {
    let (_world, mut neovim) = open_shop();

    neovim.keys(":split shop.py<CR>GA; total()<Esc>");
    neovim.wait_to_see("3 references");

    neovim.keys(":bdelete!<CR>");
    neovim.wait_for_lenses("prices.py", &["1: 2 references"]);
}

/// The user has typed [`TYPING`] and not saved. The agent finds it, and asks to edit the greeting.
/// Then `during_approval` runs, and the edit is allowed.
fn race(world: &World, during_approval: impl FnOnce(&mut Neovim)) -> Neovim {
    let mut neovim = Neovim::start(world);
    neovim.keys(":edit main.rs<CR>");
    neovim.wait_for_lenses("main.rs", &["1: 1 reference", "5: 0 references"]);
    neovim.keys(&format!("Go{TYPING}<Esc>"));
    neovim.wait_for_lenses("main.rs", &["1: 2 references", "5: 0 references", "8: 0 references"]);

    world.model.script([find_typing(), change_greeting("hi", "hello"), Reply::text("Done.")]);
    let panel = neovim.panel(world);
    let session = panel.new_session();
    let turn = session.start("Say hello");
    let permission = session.permission();
    assert_contains!(world.model.last_request().last_tool_result(), format!("main.rs:8:{TYPING}"));
    during_approval(&mut neovim);
    permission.allow();
    turn.finish();

    assert_eq!(session.tool_calls()[1]["status"], "completed");
    assert_eq!(world.read("main.rs"), PROGRAM, "nobody saved");
    neovim
}

#[test]
fn an_edit_joins_unsaved_typing_and_one_undo_takes_it_back() {
    let world = greeting_project();
    let mut neovim = race(&world, |neovim| neovim.keys(&format!("A{MORE_TYPING}<Esc>")));

    let typed = format!("{PROGRAM}{TYPING}{MORE_TYPING}\n");
    assert_eq!(neovim.text("main.rs"), typed.replace("\"hi\"", "\"hello\""));
    neovim.keys("u");
    assert_eq!(neovim.text("main.rs"), typed);
}

#[test]
fn typing_that_overtakes_the_edit_is_kept_with_it() {
    let world = greeting_project();
    // Each of the first two edits finds a new line above its target.
    let mut neovim = race(&world, |neovim| {
        neovim.lua(
            "local apply = vim.lsp.handlers['workspace/applyEdit']
             _G.edits = 0
             vim.lsp.handlers['workspace/applyEdit'] = function(...)
               edits = edits + 1
               if edits <= 2 then vim.cmd('normal! ggOtyped ' .. edits) end
               return apply(...)
             end",
        );
    });

    let typed = format!("typed 2\ntyped 1\n{PROGRAM}{TYPING}\n");
    assert_eq!(neovim.text("main.rs"), typed.replace("\"hi\"", "\"hello\""));
    assert_eq!(neovim.lua("return edits"), json!(3));
}

#[test]
fn a_buffer_that_was_edited_still_follows_other_files() {
    let (_world, mut neovim) = open_shop();
    neovim.keys("Gototal()<Esc>");
    neovim.wait_for_lenses("prices.py", &["1: 3 references"]);

    neovim.keys(":split shop.py<CR>GA; total()<Esc>");
    neovim.wait_for_lenses("prices.py", &["1: 4 references"]);
}

#[test]
fn callers_and_impact_fill_the_quickfix_list() {
    let program = "def a():\n    pass\ndef b():\n    a()\ndef c():\n    b()\n";
    let world = World::new().with_files([("chain.py", program)]);
    let mut neovim = Neovim::start(&world);
    neovim.keys(":edit chain.py<CR>");
    neovim.wait_for_lenses("chain.py", &["1: 1 reference", "3: 1 reference", "5: 0 references"]);

    let labels = "vim.tbl_map(function(it) return it.text end, vim.fn.getqflist())";
    neovim.keys("w:Cowrite callers<CR>");
    neovim.wait_for_quickfix(&["chain.py:4:5"]);
    neovim.keys(":cclose<CR>:Cowrite impact<CR>");
    neovim.wait_for(labels, json!(["b uses a", "· c uses b"]));

    neovim.keys(":cclose<CR>");
    neovim.lua(
        "vim.lsp.buf.code_action({ apply = true, filter = function(action)
           return vim.json.encode(action):find('showCallers') ~= nil
         end })",
    );
    neovim.wait_for(labels, json!(["b uses a"]));
}

const RUFF: &str =
    "vim.lsp.config('ruff', { cmd = { 'ruff', 'server' }, filetypes = { 'python' } })
                    vim.lsp.enable('ruff')";
/// Makes ruff a server that only publishes, and can't be asked.
const PUBLISHING: &str = "vim.lsp.config('ruff', {
    capabilities = { textDocument = { diagnostic = vim.NIL } },
    on_init = function(client) client.server_capabilities.diagnosticProvider = nil end,
})";

/// What the model is told for each of `calls`, with no approvals.
fn results(world: &World, neovim: &mut Neovim, calls: Vec<Reply>) -> Vec<String> {
    world.model.script(calls.into_iter().chain([Reply::text("Done.")]));
    let panel = neovim.panel(world);
    let session = panel.new_session();
    let turn = session.start("Go on");
    while let Some(permission) = session.permission_during(&turn) {
        permission.allow();
    }
    turn.finish();
    world.model.last_request().tool_results()
}

fn diagnose(path: &str) -> Reply {
    Reply::call("diagnostics", json!({ "path": path }))
}

#[test]
fn a_real_language_servers_errors_reach_the_model() {
    for init in [RUFF.to_owned(), format!("{PUBLISHING}\n{RUFF}")] {
        let world = World::new()
            .with_files([("open.py", "def f():\n    old\n"), ("shut.py", "print(hid)\n")]);
        let mut neovim = Neovim::start_with(&world, &init);
        neovim.keys(":edit open.py<CR>");
        neovim.wait_for_lenses("open.py", &["1: 0 references"]);
        neovim.wait_for("#vim.diagnostic.get(0) > 0", json!(true));

        let edit =
            json!({ "path": "open.py", "old_text": "old\n", "new_text": "old\nprint(new)\n" });
        let calls = vec![diagnose("open.py"), diagnose("shut.py"), Reply::call("edit_file", edit)];
        let told = results(&world, &mut neovim, calls);

        assert_contains!(told[0], "Undefined name `old`");
        assert_contains!(told[1], "Undefined name `hid`");
        assert_contains!(told[2], "Undefined name `new`");
        assert!(!told[2].contains("Undefined name `old`"), "{}", told[2]);
        assert_eq!(neovim.text("open.py"), world.read("open.py"));
        assert_eq!(neovim.lua("return vim.fn.buflisted('shut.py')"), json!(0));
    }
}

#[test]
fn the_projects_list_waits_for_a_server_that_must_be_asked() {
    let world = World::new().with_files([("a.py", "def f():\n    old\n")]);
    let mut neovim = Neovim::start_with(&world, RUFF);
    neovim.keys(":edit a.py<CR>");
    neovim.wait_for_lenses("a.py", &["1: 0 references"]);
    neovim.wait_for("#vim.diagnostic.get(0) > 0", json!(true));

    let told = results(&world, &mut neovim, vec![diagnose("")]);

    assert_contains!(told[0], "a.py:2: error: Undefined name `old`");
    assert!(!told[0].contains("may be out of date"), "{}", told[0]);
}

#[test]
#[ignore = "needs the ty type checker: see docs/editors.md"]
fn ty_reports_the_caller_that_an_edit_broke_in_a_hidden_buffer() {
    offline(|| {
        let world = shop();
        let init = format!(
            "vim.lsp.config('ty', {{ cmd = {{ {}, 'server' }}, root_dir = vim.fn.getcwd() }})
             vim.lsp.enable('ty')",
            json!(path_from("COWRITE_TEST_TY"))
        );
        let mut neovim = Neovim::start_with(&world, &init);
        neovim.keys(":edit shop.py<CR>:edit prices.py<CR>");
        neovim.wait_for_lenses("prices.py", &["1: 2 references"]);

        let edit = json!({ "path": "prices.py", "old_text": "total()", "new_text": "total(tax)" });
        let calls = vec![diagnose("shop.py"), Reply::call("edit_file", edit)];
        let told = results(&world, &mut neovim, calls);

        assert_eq!(told[0], "shop.py: no errors or warnings.");
        assert_contains!(told[1], "New errors:\nshop.py:2: error: No argument provided");
    });
}

#[test]
fn a_file_is_current_only_once_a_checker_has_reported_on_its_text() {
    let world = World::new().with_files([("a.py", "x = 1\n"), ("notes", "text\n")]);
    let mut neovim = Neovim::start_with(&world, &format!("{PUBLISHING}\n{RUFF}"));
    let mut expect_state = |before: &str, file: &str, wait_ms: u32, state: &str| {
        neovim.lua(&format!(
            "{before}
             _G.state = nil
             coroutine.wrap(function()
               local params = {{ uris = {{ '{}' }}, waitMs = {wait_ms} }}
               _G.state = require('cowrite.diagnostics').report(params).files[1].state
             end)()",
            world.uri(file)
        ));
        neovim.wait_for("state", json!(state));
    };

    expect_state("", "notes", 60_000, "unknown");
    expect_state("", "a.py", 60_000, "current");
    let deafen_and_type = "vim.lsp.get_clients({ name = 'ruff' })[1].rpc.notify = function() end
                           vim.fn.setbufline('a.py', 1, 'x = y')";
    expect_state(deafen_and_type, "a.py", 200, "stale");
    let late_report_with_no_version = "local ruff = vim.lsp.get_clients({ name = 'ruff' })[1]
        local params = { uri = vim.uri_from_bufnr(vim.fn.bufnr('a.py')), diagnostics = {} }
        ruff.handlers['textDocument/publishDiagnostics'](nil, params, { client_id = ruff.id })";
    expect_state(late_report_with_no_version, "a.py", 200, "stale");
}

#[test]
fn an_edited_buffer_is_saved_before_a_command_unless_that_is_turned_off() {
    for saves in [true, false] {
        let world = greeting_project();
        let init = format!("vim.g.cowrite = {{ save_before_command = {saves} }}");
        let mut neovim = Neovim::start_with(&world, &init);
        neovim.keys(&format!(":edit main.rs<CR>Go{TYPING}<Esc>"));
        neovim
            .wait_for_lenses("main.rs", &["1: 2 references", "5: 0 references", "8: 0 references"]);

        let show = Reply::call("exec", json!({ "command": "cat main.rs" }));
        let told = results(&world, &mut neovim, vec![change_greeting("hi", "hello"), show]);

        assert_eq!(told[1].contains("hello"), saves, "{}", told[1]);
        assert_eq!(world.read("main.rs").contains(TYPING), saves);
    }
}

#[test]
fn a_commands_changes_are_reloaded_but_never_over_typing() {
    let world = greeting_project().with_files([("typed.txt", "old\n")]);
    let mut neovim = Neovim::start_with(&world, "vim.o.autoread = false");
    neovim.keys(":edit typed.txt<CR>A and mine<Esc>:split main.rs<CR>");
    neovim.wait_for_lenses("main.rs", &["1: 1 reference", "5: 0 references"]);

    let command = json!({ "command": "echo new > typed.txt; echo '// new' > main.rs" });
    results(&world, &mut neovim, vec![Reply::call("exec", command)]);

    neovim.wait_for("vim.fn.getline(1)", json!("// new"));
    assert_eq!(neovim.text("typed.txt"), "old and mine\n");
    let save =
        format!("return #require('cowrite.buffers').save({{ '{}' }})", world.uri("typed.txt"));
    assert_eq!((neovim.lua(&save), world.read("typed.txt")), (json!(0), "new\n".to_owned()));
}

#[test]
fn help_and_health_explain_a_bad_option_and_a_missing_chat() {
    let world = World::new();
    let mut neovim = Neovim::start_with(&world, "vim.g.cowrite = { lense = false }");

    neovim.keys(":help cowrite-options<CR>");
    assert_eq!(neovim.lua("return vim.fn.expand('%:t')"), "cowrite.txt");

    neovim.keys(":checkhealth cowrite<CR>");
    for line in ["OK cowrite ", "there is no option `lense`", "CodeCompanion is not installed"] {
        neovim.wait_for(&format!("vim.fn.search('{line}', 'nw') > 0"), json!(true));
    }
}

fn plugin_source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../nvim-plugin")
}

fn expect_lenses_and_help(mut neovim: Neovim) {
    neovim.keys(":edit prices.py<CR>");
    neovim.wait_to_see("2 references");
    neovim.keys(":help cowrite<CR>");
    neovim.wait_for("vim.fn.expand('%:t')", json!("cowrite.txt"));
}

#[test]
#[cfg(unix)]
fn a_built_in_package_works_with_an_empty_setup() {
    let world = shop();
    let packages = world.home().join(".local/share/nvim/site/pack/cowrite/start");
    std::fs::create_dir_all(&packages).unwrap();
    std::os::unix::fs::symlink(plugin_source(), packages.join("cowrite")).unwrap();

    expect_lenses_and_help(Neovim::start_without_setup(&world, "require('cowrite').setup()"));
}

#[test]
#[ignore = "needs lazy.nvim: see docs/editors.md"]
fn lazy_loads_the_plugin_from_a_spec_or_from_setup() {
    offline(|| {
        let world = shop();
        let init = |spec: &str| {
            let lazy = json!(path_from("COWRITE_TEST_LAZY"));
            format!("vim.opt.rtp:prepend({lazy}); require('lazy').setup({{ spec = {{ {spec} }} }})")
        };
        let spec = format!("{{ dir = {}, main = 'cowrite', opts = {{}} }}", json!(plugin_source()));

        expect_lenses_and_help(Neovim::start_without_setup(&world, &init(&spec)));
        expect_lenses_and_help(Neovim::start_with(&world, &init("")));
    });
}

#[test]
fn a_missing_binary_is_named_with_the_way_out() {
    let world = shop();
    let mut neovim = Neovim::start_with(&world, "vim.g.cowrite = { binary = 'moved-away' }");

    let messages = neovim.lua("return vim.fn.execute('messages')");
    assert_contains!(messages.to_string(), "cannot run `moved-away`. Run `cowrite setup nvim`");
    neovim.keys(":edit prices.py<CR>:Cowrite callers<CR>");
    assert_contains!(neovim.lua("return vim.fn.execute('messages')").to_string(), "not attached");
}

#[test]
fn setup_installs_the_whole_plugin_once_and_removes_it() {
    let world = World::new();
    let setup = |flag: &str| {
        let output =
            world.cowrite().args(["setup", "nvim"]).args(flag.split(' ')).output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let loader = world.home().join(".config/nvim/plugin/cowrite.lua");
    let installed = world.home().join(".local/share/nvim/cowrite");

    assert_contains!(setup("--print"), "cowrite.lua");
    setup("--yes");
    for folder in ["lua/cowrite", "doc"] {
        for file in plugin_source().join(folder).read_dir().unwrap().map(Result::unwrap) {
            let copy = installed.join(folder).join(file.file_name());
            assert_eq!(world.read(copy), world.read(file.path()));
        }
    }
    assert!(!setup("--print").contains("cowrite.lua"));

    setup("--remove --yes");
    assert!(!loader.exists() && !installed.exists());

    world.write(&loader, "-- mine\n");
    world.cowrite().args(["setup", "nvim", "--yes"]).output().unwrap();
    world.cowrite().args(["setup", "nvim", "--remove", "--yes"]).output().unwrap();
    assert_eq!(world.read(&loader), "-- mine\n");
}
