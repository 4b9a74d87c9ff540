//! Every language from end to end: a lens over `cowrite lsp`, then a rename by the agent.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::lsp::LspClient;
use cowrite_tests::model::Reply;
use serde_json::json;

type Project = &'static [(&'static str, &'static str)];

/// The first line of the first file defines `Cart`. Every `Cart` names it, and no `cart` does.
const PROJECTS: &[Project] = &[
    &[("a.py", "class Cart: ...\n"), ("b.py", "from a import Cart\ncart = Cart()\n")],
    &[
        ("a.ts", "export class Cart {}\n"),
        ("b.tsx", "import { Cart } from './a';\nconst cart = <Cart />;\n"),
    ],
    &[
        ("a.js", "export class Cart {}\n"),
        ("b.js", "import { Cart } from './a.js';\nconst cart = new Cart();\n"),
    ],
    &[
        ("a.rs", "pub struct Cart;\nimpl Cart { fn new() -> Self { Self } }\n"),
        ("lib.rs", "mod a;\nfn f(cart: a::Cart) {}\n"),
    ],
    &[("a.go", "package p; type Cart struct{}\n"), ("b.go", "package p\nvar cart = Cart{}\n")],
    &[
        ("A.java", "class Cart {\n  Cart(int n) {}\n}\n"),
        ("B.java", "class B { Cart cart = new Cart(1); }\n"),
    ],
    &[("a.kt", "class Cart(val n: Int)\n"), ("b.kt", "val cart: Cart = Cart(1)\n")],
    &[
        ("A.cs", "class Cart {\n  public Cart(int n) {}\n}\n"),
        ("B.cs", "class B { Cart cart = new Cart(1); }\n"),
    ],
    &[("a.php", "<?php class Cart {}\n"), ("b.php", "<?php $cart = new Cart();\n")],
    &[("a.rb", "class Cart\n  def initialize; end\nend\n"), ("b.rb", "cart = Cart.new\n")],
    &[("a.swift", "class Cart {\n  init() {}\n}\n"), ("b.swift", "let cart = Cart()\n")],
    &[
        ("a.dart", "class Cart {\n  Cart();\n  Cart.empty();\n}\n"),
        ("b.dart", "import 'a.dart';\nvar cart = Cart();\n"),
    ],
    &[
        ("a.c", "int Cart(void) { return 0; }\n#include \"a.h\"\n"),
        ("a.h", "int Cart(void);\n"),
        ("b.c", "#include \"a.h\"\nint f(void) { return Cart(); }\n"),
    ],
    &[
        ("a.hpp", "class Cart {\n public:\n  Cart();\n  ~Cart();\n};\n"),
        ("a.cpp", "#include \"a.hpp\"\nCart::Cart() {}\nCart::~Cart() {}\nCart cart;\n"),
    ],
];

#[test]
fn a_use_in_another_file_is_counted() {
    let uncounted = PROJECTS.iter().filter_map(|files| {
        let world = World::new().with_files(files.iter().copied());
        let lens = LspClient::start(&world).lenses(files[0].0).into_iter().next();
        let is_counted =
            lens.as_ref().is_some_and(|lens| lens.starts_with("0: ") && !lens.starts_with("0: 0"));
        (!is_counted).then_some((files[0].0, lens))
    });
    assert_eq!(uncounted.collect::<Vec<_>>(), []);
}

#[test]
fn a_constructor_counts_each_construction_once() {
    let class = "class Cart {\n  Cart() {}\n  Cart(int n) {}\n}\n";
    let user = "class B {\n  Cart a = new Cart(1);\n  Cart b = new Cart(2);\n}\n";
    let world = World::new().with_files([("Cart.java", class), ("B.java", user)]);

    assert_eq!(
        LspClient::start(&world).lenses("Cart.java")[1..],
        ["1: 0 references", "2: 2 references"]
    );
}

#[test]
fn a_rename_reaches_constructors_and_prototypes() {
    let mut wrong = Vec::new();
    for files in PROJECTS {
        let world = World::new().with_files(files.iter().copied());
        let rename = Reply::call("rename_symbol", json!({"symbol": "Cart", "new_name": "Basket"}));
        world.model.script([rename, Reply::text("Done.")]);
        let editor = world.editor(Profile::Plain);
        editor.allow_everything();

        editor.new_session().prompt("Go");

        let missed =
            files.iter().filter(|(path, text)| world.read(path) != text.replace("Cart", "Basket"));
        wrong
            .extend(missed.map(|(path, _)| {
                (world.read(path), world.model.last_request().last_tool_result())
            }));
    }
    assert_eq!(wrong, []);
}
