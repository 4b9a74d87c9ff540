//! What the model learns from `graph_query`.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use serde_json::{Value, json};

use crate::files::{assert_has, call, read};

const CART: &str = "\
from tax import rate

class Cart:
    def total(self) -> int:
        return rate()
";
const CHECKOUT: &str = "\
from cart import Cart

def pay(cart: Cart, other):
    return cart.total() + other.total()

def main():
    pay(Cart(), None)
";

fn shop() -> World {
    World::new().with_files([
        ("tax.py", "def rate(): ...\n"),
        ("cart.py", CART),
        ("checkout.py", CHECKOUT),
    ])
}

fn about(op: &str, symbol: &str) -> (&'static str, Value) {
    ("graph_query", json!({"op": op, "symbol": symbol}))
}

#[test]
fn each_operation_answers_and_keeps_possible_uses_apart() {
    let world = shop();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let ask = |question| call(&world, &session, question);
    let heading = "method Cart.total cart.py:4: def total(self) -> int";
    let used = "Used by: 1 line in 1 file\n  checkout.py:4 pay";
    let further = "Which are used by: 1 line in 1 file\n  checkout.py:7 main";
    let possible = "Possible uses (same name, receiver or import unknown; check them): 1 line in 1 file\n  checkout.py:4 pay";
    let uses = "Uses:\n  rate tax.py:1";

    assert_eq!(ask(about("find", "TOT")), heading);
    assert_eq!(ask(about("callers", "Cart.total")), [heading, used, possible].join("\n"));
    assert_eq!(ask(about("callees", "total")), [heading, uses].join("\n"));
    assert_eq!(ask(about("neighbors", "total")), [heading, used, possible, uses].join("\n"));
    assert_eq!(ask(about("impact", "total")), [heading, used, further, possible].join("\n"));
    assert_has(&ask(about("callers", "main")), "No uses in the project.");
    let outline = ask(("graph_query", json!({"op": "outline", "path": "cart.py"})));
    assert_eq!(outline, "3-5 class Cart\n  4-5 def total(self) -> int");
    assert_has(
        &ask(("graph_query", json!({"op": "overview"}))),
        "\ncart.py Cart\ntax.py rate\ncheckout.py",
    );
}

#[test]
fn a_bad_question_gets_the_next_step_and_no_other_symbols_answer() {
    let world = shop();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let ask = |question| call(&world, &session, question);
    assert_has(
        &ask(about("callers", "Basket.total")),
        "no definition named Basket.total. Similar: Cart.total.",
    );
    assert_has(&ask(about("callers", "")), "Give `symbol`");
    assert_has(&ask(about("calers", "total")), "expected one of `overview`");
    assert_has(
        &ask(("graph_query", json!({"op": "outline", "path": "no.py"}))),
        "not a file in the graph",
    );
}

#[test]
fn answers_follow_the_disk_and_are_bounded() {
    let world = shop();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_has(&call(&world, &session, about("callers", "rate")), "2 lines in 1 file");
    world.write("cart.py", "");
    for number in 0..50 {
        world.write(format!("user{number}.py"), "from tax import rate\n");
    }
    let answer = call(&world, &editor.new_session(), about("callers", "rate"));
    assert_has(&answer, "50 lines in 50 files");
    assert_has(&answer, "[10 more.");
}

#[test]
fn unsaved_text_counts_once_a_read_has_shown_it() {
    let world = shop();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    editor.type_after("checkout.py", "pay(Cart(), None)", "\n    main()");
    call(&world, &session, read("checkout.py"));
    assert_has(&call(&world, &session, about("callers", "main")), "checkout.py:8 main");
}
