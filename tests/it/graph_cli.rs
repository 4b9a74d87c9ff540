//! `cowrite graph`, as a shell or a script sees it. `tests/browser` opens the map itself.

use std::fs;
use std::process::Output;

use cowrite_tests::World;
use serde_json::{Value, json};

const STORE: &str = "\
class Base:
    def save(self): pass

class Table(Base):
    def save(self):
        return encode()

def encode(): pass
";
const APP: &str = "\
from store import Base, Table

def direct():
    é = Table(); é.save()

def through(base: Base):
    base.save()

def guess(thing):
    thing.save()

def main():
    direct()
";

fn project() -> World {
    World::new().with_files([("store.py", STORE), ("app.py", APP)])
}

fn run(world: &World, arguments: &str) -> Output {
    world.cowrite().arg("graph").args(arguments.split(' ')).output().expect("the binary starts")
}

#[track_caller]
fn text(world: &World, arguments: &str) -> String {
    let output = run(world, arguments);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).expect("stdout is UTF-8")
}

/// Checks the document against the published schema.
#[track_caller]
fn document(stdout: &[u8]) -> Value {
    let mut schema: Value =
        serde_json::from_str(include_str!("../../protocol/generated/schema.json"))
            .expect("the schema is JSON");
    schema["$ref"] = json!("#/$defs/GraphOutput");
    let document: Value = serde_json::from_slice(stdout).expect("stdout is JSON");
    jsonschema::validate(&schema, &document).expect("the document fits the schema");
    assert_eq!(document["version"], 1);
    document
}

#[track_caller]
fn answer(world: &World, arguments: &str) -> Value {
    document(text(world, &format!("{arguments} --json")).as_bytes())
}

fn each(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .expect("a list")
        .iter()
        .map(|item| item.pointer(pointer).expect("the field is there").clone())
        .collect()
}

#[test]
fn build_counts_and_rebuild_sees_what_no_stamp_shows() {
    let world = project();
    let rewrite = |text: &str| {
        world.write("old.py", text);
        let file = fs::File::options().write(true).open(world.path("old.py")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    rewrite("first = 1; b = 2");
    assert!(text(&world, "build").starts_with("Indexed 11 definitions in 3 files"));
    rewrite("second = 1 + 234");
    assert_eq!(answer(&world, "rebuild")["definitions"], 10);
    assert_eq!(each(&answer(&world, "find second")["definitions"], "/path"), json!(["old.py"]));
}

#[test]
fn callers_keep_resolved_dispatched_and_possible_apart() {
    let world = project();
    let subject = &answer(&world, "callers Table.save")["subjects"][0];
    assert_eq!(subject["symbol"]["line"], 5);
    assert_eq!(
        subject["resolved"],
        json!([{"path": "app.py", "line": 4, "column": 20, "within": "direct"}])
    );
    assert_eq!(each(&subject["dispatched"], "/within"), json!(["through"]));
    assert_eq!(each(&subject["possible"], "/within"), json!(["guess"]));
    assert!(text(&world, "callers Table.save").contains("app.py:4 direct"));
}

#[test]
fn callees_impact_and_overview_follow_the_uses() {
    let world = project();
    let callees = &answer(&world, "callees Table.save")["subjects"][0]["resolved"];
    assert_eq!(each(callees, "/symbol/name"), json!(["encode"]));
    assert_eq!(answer(&world, "callees guess")["subjects"][0]["possible"], json!(["save"]));

    let impact = &answer(&world, "impact encode")["subjects"][0]["resolved"];
    assert_eq!(each(impact, "/symbol/name"), json!(["save", "direct", "through", "main"]));
    assert_eq!(each(impact, "/distance"), json!([1, 2, 2, 3]));
    assert_eq!(each(impact, "/dispatched"), json!([false, false, true, false]));

    let first = json!({"path": "store.py", "definitions": 5, "used_by": ["app.py"]});
    assert_eq!(answer(&world, "overview")["files"][0], first);
}

#[test]
fn json_is_complete_where_text_is_cut_short() {
    let chain: String = (1..300).map(|n| format!("def step{n}(): step{}()\n", n - 1)).collect();
    let world = World::new().with_files([("a.py", &*format!("def step0(): step299()\n{chain}"))]);
    assert!(text(&world, "find step").contains("[260 more"));
    assert_eq!(answer(&world, "find step")["definitions"].as_array().unwrap().len(), 300);
    assert_eq!(answer(&world, "impact step0")["subjects"][0]["resolved"][298]["distance"], 299);
}

#[test]
fn an_unknown_or_ambiguous_name_is_an_error_with_candidates() {
    let world = project().with_files(["a.py", "b.py", "c.py"].map(|path| (path, "def main(): 0")));
    for (arguments, offer) in [
        ("callers encod", "Similar: encode"),
        ("callers main", "b.py:1"),
        ("callers main --path nowhere", "nowhere is not in the project"),
    ] {
        let output = run(&world, arguments);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert!(String::from_utf8_lossy(&output.stderr).contains(offer), "{output:?}");
    }
    let error = document(&run(&world, "impact main --json").stdout);
    assert_eq!(each(&error["candidates"], "/path"), json!(["a.py", "app.py", "b.py", "c.py"]));
    let chosen = answer(&world, "callers main --path b.py");
    assert_eq!(each(&chosen["subjects"], "/symbol/path"), json!(["b.py"]));
}

#[test]
fn links_are_a_files_users_and_keys_yield_to_code() {
    let world = World::new().with_files([
        ("web/app.js", "export function main() {}"),
        ("web/index.html", "<p>\n<script src=\"app.js\"></script>"),
        ("package.json", r#"{"main": "web/app.js"}"#),
    ]);
    let users = &answer(&world, "callers web/app.js")["subjects"][0]["resolved"];
    assert_eq!(each(users, "/path"), json!(["package.json", "web/index.html"]));
    let shown = text(&world, "callers web/app.js");
    assert!(shown.starts_with("Linked from") && shown.contains("index.html:2"), "{shown}");
    assert_eq!(text(&world, "callees package.json").replace('\\', "/"), "Links to: web/app.js\n");
    let subjects = &answer(&world, "callers main")["subjects"];
    assert_eq!(each(subjects, "/symbol/kind"), json!(["function"]));
}

#[test]
fn a_subfolder_asks_the_whole_repository_less_what_is_excluded() {
    let world =
        project().with_files([(".git/HEAD", ""), ("sub/x.py", "import store\nstore.encode()")]);
    let users = || {
        let arguments = ["graph", "callers", "encode", "--json"];
        let output =
            world.cowrite().current_dir(world.path("sub")).args(arguments).output().unwrap();
        each(&document(&output.stdout)["subjects"][0]["resolved"], "/path")
    };
    assert_eq!(users(), json!(["store.py", "sub/x.py"]));
    world.configure("[graph]\nexclude = ['sub']");
    assert_eq!(users(), json!(["store.py"]));
}

#[test]
fn view_writes_to_the_cache_unless_told_otherwise() {
    let world = project();
    let path = text(&world, "view --no-open");
    assert!(path.starts_with(world.cowrite_home().to_str().unwrap()), "{path}");
    assert!(world.read(path.trim_end()).contains("Table.save"));
    assert_eq!(fs::read_dir(world.project()).unwrap().count(), 2);

    let written = answer(&world, "view --no-open --output out/map.html");
    assert_eq!(world.read(written["path"].as_str().unwrap()), world.read("out/map.html"));
    let refused = run(&world, "view --no-open --output app.py/map.html");
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("cannot write the map"));
}

#[test]
fn with_no_browser_view_still_prints_the_path() {
    let world = project().with_env("BROWSER", "./no-such-browser");
    let output = run(&world, "view");
    assert!(output.status.success() && output.stdout.ends_with(b".html\n"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("found no browser"));
}

#[cfg(unix)]
#[test]
fn view_hands_the_map_to_the_browser() {
    use std::os::unix::fs::PermissionsExt;

    let world = project().with_env("BROWSER", "../browser");
    world.write("../browser", "#!/bin/sh\necho \"$1\" > ../opened\n");
    fs::set_permissions(world.path("../browser"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(world.command("mkfifo").arg("../opened").status().unwrap().success());
    assert_eq!(text(&world, "view"), world.read("../opened"));
}

#[test]
fn names_cannot_drive_the_terminal() {
    let world = World::new().with_files([("a.html", "<p id='red\x1b[31m'></p>")]);
    let shown = text(&world, "find red");
    assert!(shown.contains("red␛[31m") && !shown.contains('\x1b'), "{shown:?}");
}

#[test]
fn each_command_has_an_example_that_parses() {
    let world = World::new();
    for command in "build rebuild find callers callees impact overview view".split(' ') {
        let help = text(&world, &format!("{command} --help"));
        let (_, example) = help.split_once("Example:\n  cowrite graph ").unwrap();
        assert!(example.starts_with(command));
        assert!(!String::from_utf8_lossy(&run(&world, example.trim()).stderr).contains("Usage:"));
    }
}

#[test]
fn constructions_call_a_constructor_in_json_as_in_text() {
    let source = "class Cart:\n    def __init__(self): pass\n\ndef shop():\n    return Cart()\n";
    let world = World::new().with_files([("cart.py", source)]);
    assert!(text(&world, "callers Cart.__init__").contains("cart.py:5 shop"));
    let callers = answer(&world, "callers Cart.__init__");
    assert_eq!(each(&callers["subjects"][0]["resolved"], "/within"), json!(["shop"]));
    let impact = answer(&world, "impact Cart.__init__");
    assert_eq!(each(&impact["subjects"][0]["resolved"], "/symbol/name"), json!(["shop"]));
}

#[test]
fn the_map_shows_constructions_under_a_constructor() {
    let sole = "class Cart:\n    def __init__(self): pass\n\nkind = Cart\ncart = Cart()\n";
    let several = "class A {\n  A() {}\n  A(int n) {}\n  static A Make() { return new A(1); }\n}\n";
    // The map numbers the one file as 0, its class as 1, and the class's members from 2.
    let map = |name, source| {
        let world = World::new().with_files([(name, source)]);
        let page = world.read(text(&world, "view --no-open").trim_end());
        let data = page.split_once(r#"type="application/json">"#).unwrap().1;
        serde_json::from_str::<Value>(data.split_once("</script>").unwrap().0).unwrap()
    };

    let resolved = map("cart.py", sole)["resolved"].take();
    let uses = resolved.as_array().unwrap().iter().filter(|edge| edge[1] == 2);
    assert_eq!(uses.map(|edge| &edge[0][1]).collect::<Vec<_>>(), [5]);
    assert_eq!(map("A.cs", several)["possible"], json!([[[[4, 4]], [2]], [[[4, 4]], [3]]]));
}
