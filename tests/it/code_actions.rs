//! Callers and impact: as code actions in any editor, and as requests for plugins.

use cowrite_tests::World;
use cowrite_tests::lsp::LspClient;
use serde_json::{Value, json};
use url::Url;

const CALLERS: &str = "Callers of price: 1 place\nshop.py:3: total uses price";

fn shop() -> World {
    World::new().with_files([
        ("price.py", "def price():\n    return 1\n"),
        ("shop.py", "from price import price\ndef total():\n    return price()\ndef pay():\n    total()\n    pay()\n"),
    ])
}

fn actions(client: &mut LspClient, line: u32, only: Value) -> Value {
    let (mut params, at) = (client.document("price.py"), json!({"line": line, "character": 5}));
    params["range"] = json!({"start": at, "end": at});
    params["context"] = json!({"diagnostics": [], "only": only});
    client.request("textDocument/codeAction", params)
}

fn run_action(client: &mut LspClient, index: usize) {
    let command = actions(client, 0, Value::Null)[index]["command"].take();
    client.request("workspace/executeCommand", command);
}

#[test]
fn a_name_offers_both_actions_and_a_plain_editor_gets_a_message() {
    let world = shop();
    let mut client = LspClient::start(&world);
    let offered = actions(&mut client, 0, Value::Null);
    assert_eq!(offered[0]["title"], "Show callers of price");
    assert_eq!(offered[1]["title"], "Show impact of price");
    assert_eq!(actions(&mut client, 1, Value::Null), json!([]));
    assert_eq!(actions(&mut client, 0, json!(["source.organizeImports"])), json!([]));

    run_action(&mut client, 0);
    assert_eq!(client.expect_call("window/showMessage")["params"]["message"], CALLERS);
}

#[test]
fn an_editor_that_opens_documents_gets_one_and_a_message_if_that_fails() {
    let world = shop();
    let mut client =
        LspClient::start_with(&world, json!({"window": {"showDocument": {"support": true}}}));
    run_action(&mut client, 1);
    let call = client.expect_call("window/showDocument");
    let path = Url::parse(call["params"]["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let lines =
        "shop.py:1: top level uses price\nshop.py:3: total uses price\n  shop.py:5: pay uses total";
    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        format!("Impact of price: 3 places\n\n{lines}\n")
    );
    // The fake client answered `null`, which is no success.
    let message = client.expect_call("window/showMessage");
    assert_eq!(message["params"]["message"], format!("Impact of price: 3 places\n{lines}"));
}

#[test]
fn a_plugin_gets_the_places_as_data() {
    let world = shop();
    let mut client = LspClient::start(&world);
    let mut ask = |method: &str, line: u32| {
        let mut params = client.document("price.py");
        params["position"] = json!({"line": line, "character": 5});
        client.request(method, params)
    };
    let range = json!({"start": {"line": 2, "character": 11}, "end": {"line": 2, "character": 16}});
    let location = json!({"uri": world.uri("shop.py"), "range": range});
    let item = json!({"location": location, "label": "total uses price", "depth": 1});
    assert_eq!(ask("_cowrite/callers", 0)["items"], json!([item]));
    assert_eq!(ask("_cowrite/impact", 0)["items"][2]["depth"], 2);
    let title = "The cursor is not on a name that the project defines";
    assert_eq!(ask("_cowrite/impact", 1), json!({"title": title, "items": []}));
}

#[test]
fn a_bad_command_is_an_error() {
    let world = shop();
    let mut client = LspClient::start(&world);
    for command in ["cowrite.other", "cowrite.showCallers"] {
        let params = json!({"command": command, "arguments": [1]});
        assert_eq!(client.error_code("workspace/executeCommand", params), -32602);
    }
}
