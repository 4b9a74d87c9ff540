//! What the graph adds to a turn: checked edits, `rename_symbol` and cards.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const TAX: &str = "def rate(region):\n    return 20\n\ndef double():\n    return rate('a') * 2\n";
const CART: &str = "\
from tax import rate, rate as levy

class Cart:
    def __init__(self, owner): ...
    def total(self):
        # rate is in percent
        return rate('b') + levy('rate')

class Gift(Cart):
    def total(self): ...

def pay(cart: Cart, other):
    return Cart('me').total() + other.total()
";

fn shop() -> World {
    World::new().with_files([("tax.py", TAX), ("cart.py", CART)])
}

fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit_file", json!({"path": path, "old_text": old, "new_text": new}))
}

fn rename(symbol: &str, new_name: &str) -> (&'static str, Value) {
    ("rename_symbol", json!({"symbol": symbol, "new_name": new_name}))
}

/// Approves a call, and gives the warning that came with its diff. The model must get it too.
fn warning(world: &World, (tool, arguments): (&str, Value)) -> String {
    world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");
    let permission = session.permission();
    let shown = session.tool_calls()[0].output();
    permission.allow();
    turn.finish();
    let warning = shown.trim_matches('`').trim().to_owned();
    assert_contains!(world.model.last_request().last_tool_result(), &warning);
    warning
}

fn result(world: &World, (tool, arguments): (&str, Value)) -> String {
    world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    editor.new_session().prompt("Go");
    world.model.last_request().last_tool_result()
}

#[test]
fn a_change_names_the_uses_that_it_leaves_behind() {
    for (call, expected) in [
        (
            edit("tax.py", "def rate(region):", "# New.\ndef rate(region, year):"),
            "rate has a new signature.\n  Not updated: cart.py:7, tax.py:6",
        ),
        (
            edit("tax.py", "def rate(", "def percent("),
            "rate is removed or renamed.\n  Not updated: cart.py:1, cart.py:7, tax.py:5",
        ),
        (
            edit("cart.py", "(self):\n        #", "(self, net):\n        #"),
            "Cart.total has a new signature.\n  Not updated: cart.py:13\n  Overrides: cart.py:10\n  Possibly also: cart.py:13",
        ),
        (
            edit("cart.py", "self, owner", "self, owner, currency"),
            "Cart.__init__ has a new signature.\n  Not updated: cart.py:13",
        ),
        (edit("tax.py", "return 20", "return (20"), "This adds a syntax error at tax.py:2."),
    ] {
        assert_eq!(warning(&shop(), call), expected);
    }
}

#[test]
fn a_change_that_strands_nobody_stays_quiet() {
    let updates_callers = "--- a/tax.py\n+++ b/tax.py\n@@\n-def rate(region):\n+def rate():\n\
        @@\n-    return rate('a') * 2\n+    return rate() * 2\n--- a/cart.py\n+++ b/cart.py\n\
        @@\n-        return rate('b') + levy('rate')\n+        return rate() + levy()\n";
    let moves_it = "--- a/tax.py\n+++ b/tax.py\n@@\n-def rate(region):\n-    return 20\n+from core import rate\n\
        --- /dev/null\n+++ b/core.py\n@@\n+def rate(region):\n+    return 20\n";
    for call in [
        edit("tax.py", "return 20", "return 21"),
        edit("tax.py", "def rate(region):", "def rate(\n    region,\n):"),
        edit("tax.py", "def double():", "def triple():"),
        ("apply_patch", json!({"patch": updates_callers})),
        ("apply_patch", json!({"patch": moves_it})),
    ] {
        let shown = warning(&shop(), call.clone());
        assert!(!shown.contains("Not updated") && !shown.contains("syntax"), "{call:?}: {shown}");
    }
}

#[test]
fn a_rejected_change_leaves_no_trace_in_the_graph() {
    let world = shop();
    let (tool, arguments) = edit("tax.py", "def rate(", "def percent(");
    let query = Reply::call("graph_query", json!({"op": "callers", "symbol": "rate"}));
    world.model.script([Reply::call(tool, arguments), query, Reply::text("Done.")]);
    let editor = world.editor(Profile::CodeCompanion);
    let session = editor.new_session();

    let turn = session.start("Go");
    let permission = session.permission();
    assert_eq!(permission.title(), "Edit tax.py (leaves uses behind)");
    permission.reject();
    turn.finish();
    session.prompt("Look");

    assert_contains!(world.model.last_request().last_tool_result(), "Used by: 3 lines in 2 files");
}

#[test]
fn a_rename_spares_aliases_comments_and_strings() {
    let world = shop();
    world.write("cart.py", CART.replace('\n', "\r\n"));

    assert_eq!(warning(&world, rename("rate", "percent")), "");

    assert_eq!(world.read("tax.py"), TAX.replace("rate", "percent"));
    let expected =
        CART.replace("rate, rate", "percent, percent").replace("rate('b')", "percent('b')");
    assert_eq!(world.read("cart.py"), expected.replace('\n', "\r\n"));
}

#[test]
fn a_rename_takes_overrides_along_and_lists_possible_references() {
    let world = shop();

    let said = result(&world, rename("Gift.total", "sum"));

    assert_contains!(
        said,
        "Renamed total to sum in 3 places: cart.py.\nPossible references, left unchanged: cart.py:13"
    );
    assert_eq!(
        world.read("cart.py"),
        CART.replace("total", "sum").replace("other.sum", "other.total")
    );
}

#[test]
fn a_rename_reaches_unsaved_text() {
    let world = shop();
    world
        .model
        .script([Reply::call("rename_symbol", rename("rate", "percent").1), Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    editor.type_after("tax.py", "return 20\n", "é = rate('é')\n");

    editor.new_session().prompt("Go");

    assert_contains!(
        editor.buffer("tax.py"),
        "é = percent('é')\n\ndef double():\n    return percent("
    );
}

#[test]
fn a_doubtful_rename_changes_nothing() {
    for (call, expected) in [
        (rename("pay", "two words"), "is not a name"),
        (rename("pay", "Gift"), "the name is taken: class Gift cart.py:9"),
        (rename("missing", "found"), "no definition named missing"),
        (rename("double", "twice"), "double is ambiguous"),
    ] {
        let world = shop().with_files([("other.py", "def double(): ...\n")]);

        assert_contains!(result(&world, call), expected);
        assert_eq!([world.read("tax.py"), world.read("cart.py")], [TAX, CART]);
    }
}

#[test]
fn a_prompt_gets_a_card_for_each_symbol_or_file_that_it_names() {
    let world = shop();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let sent = |prompt: &str| {
        world.model.script([Reply::text("Done.")]);
        session.prompt(prompt);
        world.model.last_request().last_user_text().replace(prompt, "").trim().to_owned()
    };

    assert_eq!(
        sent("Is Cart.total right, given tax.py?"),
        "<graph>\nmethod Cart.total cart.py:5: def total(self)\n  1 reference, and 1 possible: cart.py:13\n\
         file tax.py defines rate, double\n  used by cart.py\n</graph>"
    );
    assert_eq!(sent("Should we double the rate?"), "");
    session.set("mode", "chat");
    assert!(!sent("Is Cart.total right?").contains("cart.py"));
}
