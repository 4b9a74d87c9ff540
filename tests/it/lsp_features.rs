//! The language server's features beyond reference counts, and turning each of them off.

use cowrite_tests::World;
use cowrite_tests::lsp::LspClient;
use serde_json::{Value, json};

const SHAPES: &str = "\
class Shape:
    def area(self) -> int: ...
class Box(Shape):
    def __init__(self): ...
    def area(self) -> int:
        return side() * side()
class Cube(Box): ...
def side(): ...
";
const MAIN: &str = "\
from shapes import Box, side
def show():
    return Box().area(), map(side, [])
side()
";

fn shapes() -> World {
    World::new().with_files([("shapes.py", SHAPES), ("main.py", MAIN)])
}

fn at(world: &World, path: &str, line: u32, character: u32) -> Value {
    json!({"textDocument": {"uri": world.uri(path)}, "position": {"line": line, "character": character}})
}

fn each(list: &Value, describe: impl Fn(&Value) -> String) -> Vec<String> {
    list.as_array().into_iter().flatten().map(describe).collect()
}

fn name(item: &Value) -> String {
    item["name"].as_str().unwrap_or_default().into()
}

fn place(location: &Value) -> String {
    let file = location["uri"].as_str().and_then(|uri| uri.rsplit('/').next()).unwrap_or_default();
    format!("{file}:{}", location["range"]["start"]["line"])
}

#[test]
fn lenses_count_implementations_and_a_constructors_calls() {
    let lenses = LspClient::start(&shapes()).lenses("shapes.py");

    assert_eq!(
        lenses[..7],
        [
            "0: 1 reference",
            "0: 2 implementations",
            "1: 0 references",
            "1: 1 implementation",
            "2: 3 references",
            "2: 1 implementation",
            "3: 1 reference",
        ]
    );
}

#[test]
fn definition_implementation_and_hover_follow_the_receivers_type() {
    let world = shapes();
    let mut client = LspClient::start(&world);
    let area = at(&world, "main.py", 2, 18);

    assert_eq!(
        each(&client.request("textDocument/definition", area.clone()), place),
        ["shapes.py:4"]
    );
    let implementations =
        client.request("textDocument/implementation", at(&world, "shapes.py", 1, 9));
    assert_eq!(each(&implementations, place), ["shapes.py:4"]);
    assert_eq!(
        client.request("textDocument/hover", area)["contents"]["value"],
        "```py\ndef area(self) -> int\n```\n\nmethod `Box.area` · 1 reference"
    );
    assert_eq!(client.request("textDocument/hover", at(&world, "main.py", 2, 6)), Value::Null);
}

#[test]
fn document_symbols_are_a_tree_only_for_a_client_that_draws_one() {
    let world = shapes();
    let trees =
        json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}});
    let (mut modern, mut plain) = (LspClient::start_with(&world, trees), LspClient::start(&world));

    let tree = modern.request("textDocument/documentSymbol", modern.document("shapes.py"));
    let flat = plain.request("textDocument/documentSymbol", plain.document("shapes.py"));

    let with_members = |it: &Value| format!("{} {:?}", name(it), each(&it["children"], name));
    assert_eq!(
        each(&tree, with_members),
        [r#"Shape ["area"]"#, r#"Box ["__init__", "area"]"#, "Cube []", "side []"]
    );
    assert_eq!(each(&flat, name), ["Shape", "area", "Box", "__init__", "area", "Cube", "side"]);
    assert_eq!(flat[1]["containerName"], "Shape");
}

#[test]
fn workspace_symbols_come_closest_first() {
    let world = shapes()
        .with_files([("more.py", "def inside(): ...\ndef sides(): ...\ndef slide(): ...\n")]);
    let mut client = LspClient::start(&world);
    let mut search = |query: &str| client.request("workspace/symbol", json!({"query": query}));

    assert_eq!(each(&search("Side"), name), ["side", "sides", "inside", "slide"]);
    assert_eq!(each(&search("box.area"), |it| place(&it["location"])), ["shapes.py:4"]);
}

#[test]
fn the_call_hierarchy_goes_both_ways() {
    let world = shapes();
    let mut client = LspClient::start(&world);
    let mut calls = |direction: &str, end: &str, cursor: Value| {
        let item = client.request("textDocument/prepareCallHierarchy", cursor)[0].take();
        let calls = client.request(&format!("callHierarchy/{direction}"), json!({"item": item}));
        each(&calls, |it| format!("{} {}", name(&it[end]), each(&it["fromRanges"], name).len()))
    };

    assert_eq!(
        calls("incomingCalls", "from", at(&world, "main.py", 3, 1)),
        ["main.py 1", "show 1", "Box.area 2"]
    );
    assert_eq!(
        calls("outgoingCalls", "to", at(&world, "main.py", 1, 5)),
        ["Box 1", "Box.area 1", "side 1"]
    );
}

#[test]
fn the_type_hierarchy_unfolds_one_level_at_a_time() {
    let world = shapes();
    let mut client = LspClient::start(&world);
    let mut next = |direction: &str, line| {
        let item = client
            .request("textDocument/prepareTypeHierarchy", at(&world, "shapes.py", line, 7))[0]
            .take();
        each(&client.request(&format!("typeHierarchy/{direction}"), json!({"item": item})), name)
    };

    assert_eq!(next("subtypes", 0), ["Box"]);
    assert_eq!(next("subtypes", 2), ["Cube"]);
    assert_eq!(next("supertypes", 6), ["Box"]);
    assert_eq!(next("supertypes", 0), [""; 0]);
}

#[test]
fn each_feature_can_be_turned_off_by_a_setting_or_by_the_editor() {
    let world = shapes();
    let offered = |options: Value| {
        let hello = json!({"capabilities": {}, "initializationOptions": options});
        LspClient::spawn(&world).initialize(hello)
    };
    for (feature, provider) in [
        ("references", "referencesProvider"),
        ("definition", "definitionProvider"),
        ("implementation", "implementationProvider"),
        ("hover", "hoverProvider"),
        ("document_symbols", "documentSymbolProvider"),
        ("workspace_symbols", "workspaceSymbolProvider"),
        ("call_hierarchy", "callHierarchyProvider"),
        ("type_hierarchy", "typeHierarchyProvider"),
        ("code_actions", "codeActionProvider"),
    ] {
        assert_eq!(offered(json!({}))[provider], true);
        assert_eq!(offered(json!({feature: false}))[provider], Value::Null);
        world.configure(&format!("[lsp]\n{feature} = false"));
        assert_eq!(offered(Value::Null)[provider], Value::Null);
        assert_eq!(offered(json!({feature: true}))[provider], true);
    }

    world.configure("[lsp]\nreference_lenses = false");
    assert_eq!(
        LspClient::start(&world).lenses("shapes.py")[..2],
        ["0: 2 implementations", "1: 1 implementation"]
    );
    assert_eq!(offered(json!({"implementation_lenses": false}))["codeLensProvider"], Value::Null);
}
