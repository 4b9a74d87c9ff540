//! The graph follows the disk and the settings, with no word from the editor.

use std::fs;

use cowrite_tests::World;
use cowrite_tests::lsp::LspClient;
use serde_json::json;

const USE: &str = "from prices import total\n";

fn shop() -> World {
    World::new().with_files([("prices.py", "def total(): pass\n"), ("shop/cart.py", USE)])
}

/// The files that use `total`.
fn users(client: &mut LspClient) -> Vec<String> {
    let references = client.references("prices.py", (0, 4));
    references.iter().map(|place| place.split(':').next().expect("a path").to_owned()).collect()
}

#[test]
fn a_change_that_ended_before_a_query_is_in_its_answer() {
    let world = shop();
    let mut client = LspClient::start(&world);
    assert_eq!(users(&mut client), ["shop/cart.py"]);

    world.write("new/deep/till.py", USE);
    assert_eq!(users(&mut client), ["new/deep/till.py", "shop/cart.py"]);
    fs::rename(world.path("new"), world.path("old")).unwrap();
    assert_eq!(users(&mut client), ["old/deep/till.py", "shop/cart.py"]);
    world.write("old/deep/till.py", "");
    assert_eq!(users(&mut client), ["shop/cart.py"]);

    // As a branch switch does: another folder takes the name.
    fs::remove_dir_all(world.path("shop")).unwrap();
    world.write("shop/bag.py", USE);
    assert_eq!(users(&mut client), ["shop/bag.py"]);
    world.write("shop/bag.py", "");
    assert_eq!(users(&mut client), [""; 0]);
}

#[test]
fn a_folder_is_followed_again_once_it_is_no_longer_ignored() {
    for rules in [".gitignore", ".ignore", ".git/info/exclude"] {
        let world = shop().with_files([(".git/HEAD", "")]);
        let mut client = LspClient::start(&world);
        assert_eq!(users(&mut client), ["shop/cart.py"]);
        world.write(rules, "shop/\n");
        assert_eq!(users(&mut client), [""; 0], "{rules}");
        fs::remove_file(world.path(rules)).unwrap();
        assert_eq!(users(&mut client), ["shop/cart.py"], "{rules}");
        world.write("shop/cart.py", "");
        assert_eq!(users(&mut client), [""; 0], "{rules}");
    }
}

#[test]
fn a_changed_manifest_rebinds_imports() {
    let files = [("a.ts", "export function one() {}\n"), ("b.ts", "import { one } from 'lib';\n")];
    let world = World::new().with_files(files);
    let mut client = LspClient::start(&world);
    assert_eq!(client.references("a.ts", (0, 16)), [""; 0]);
    world.write("tsconfig.json", r#"{"compilerOptions": {"paths": {"lib": ["./a"]}}}"#);
    assert_eq!(client.references("a.ts", (0, 16)), ["b.ts:0:9-12"]);
    let mut from_the_cache = LspClient::start(&world);
    assert_eq!(from_the_cache.references("a.ts", (0, 16)), ["b.ts:0:9-12"]);
}

#[test]
fn lenses_refresh_when_the_disk_changes() {
    let world = shop();
    let capabilities = json!({ "workspace": { "codeLens": { "refreshSupport": true } } });
    let mut client = LspClient::start_with(&world, capabilities);
    assert_eq!(client.lenses("prices.py"), ["0: 1 reference"]);
    world.write("shop/till.py", USE);
    client.expect_call("workspace/codeLens/refresh");
    assert_eq!(client.lenses("prices.py"), ["0: 2 references"]);
}

#[test]
fn with_nowhere_to_put_a_marker_the_disk_is_scanned() {
    let world = shop();
    let missing = world.path("../missing");
    let world = world.with_env("TMPDIR", missing);
    let mut client = LspClient::start(&world);
    assert_eq!(users(&mut client), ["shop/cart.py"]);
    world.write("till.py", USE);
    assert_eq!(users(&mut client), ["shop/cart.py", "till.py"]);
}

#[test]
fn the_exclusions_of_user_and_project_add_up_and_apply_at_once() {
    let world = shop().with_files([("till_pb.py", USE), ("vendor/till.py", USE)]);
    world.configure("graph.exclude = ['*_pb.py']");
    let mut client = LspClient::start(&world);
    assert_eq!(users(&mut client), ["shop/cart.py", "vendor/till.py"]);
    world.write(".cowrite/config.toml", "graph.exclude = ['/vendor']");
    assert_eq!(users(&mut client), ["shop/cart.py"]);

    world.write(".cowrite/config.toml", "graph.exclude = ['{']");
    assert_eq!(users(&mut client), ["shop/cart.py"]);
    let warning = client.expect_call("window/showMessage")["params"]["message"].to_string();
    assert!(warning.contains("config.toml:1: `graph.exclude`"), "{warning}");
}

#[test]
fn a_long_build_reports_its_progress() {
    let world = World::new();
    (0..250).for_each(|number| world.write(format!("m{number}.py"), ""));
    let mut client =
        LspClient::start_with(&world, json!({ "window": { "workDoneProgress": true } }));
    let token = client.expect_call("window/workDoneProgress/create")["params"]["token"].take();
    let steps: Vec<_> =
        (0..=100).map(|_| client.expect_call("$/progress")["params"].take()).collect();

    assert!(steps.iter().all(|step| step["token"] == token));
    assert_eq!(steps[0]["value"]["kind"], "begin");
    let half = json!({ "kind": "report", "message": "125 of 250 files", "percentage": 50 });
    assert_eq!(steps[50]["value"], half);
    assert_eq!(steps[100]["value"]["kind"], "end");
}

#[test]
fn typing_in_a_large_file_spares_other_methods_and_leaves_no_trace() {
    let method = |number| {
        let padding = "-".repeat(400);
        format!("    def step{number}(self):\n        return self.first()  # {padding}\n")
    };
    let methods: String = (0..60).map(method).collect();
    let text =
        |line: &str| format!("class Large:\n    def first(self):\n        {line}\n{methods}");
    let world = World::new().with_files([("large.py", text("").as_str())]);
    let mut client = LspClient::start(&world);
    client.open("large.py", &text(""));
    let line = "found = self.step7([{";
    for (column, key) in (8..).zip(line.chars()) {
        client.edit("large.py", (2, column), (2, column), &key.to_string());
        assert_eq!(client.lenses("large.py").last().unwrap(), "121: 0 references");
    }
    let typed = client.lenses("large.py");
    assert!(typed.len() >= 61, "{typed:?}");
    world.write("large.py", text(line));
    assert_eq!(LspClient::start(&world).lenses("large.py"), typed);
}
