use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Definition;
use crate::fixture::{Project, UNCACHED};

const SHOP: &str = "//- tax.py\ndef rate(): ...\n//- cart.py\nfrom tax import rate\nrate()\n";

/// All that the graph can say, without the ids, which differ between builds.
fn answers(graph: &Graph) -> Vec<String> {
    let places =
        |found: Vec<Definition>| -> Vec<_> { found.into_iter().map(|it| it.location).collect() };
    let of_definitions = graph.search(|_| true).into_iter().map(|it| {
        let relatives = [graph.overridden(it.id), graph.implementations(it.id)].map(places);
        format!("{:?}", (it.qualified_name, it.location, graph.references(it.id), relatives))
    });
    let of_files = graph.files().into_iter().map(|path| {
        let used = graph.file_dependencies(&path);
        let resolved: Vec<_> =
            used.resolved.into_iter().map(|(it, uses)| (it.location, uses)).collect();
        format!("{:?}", (&path, resolved, used.possible, graph.syntax_errors(&path)))
    });
    of_definitions.chain(of_files).collect()
}

fn uses_of_rate(graph: &Graph) -> usize {
    graph.references(graph.search(|name| name == "rate")[0].id).resolved.len()
}

#[test]
fn an_overlay_hides_the_disk_until_it_is_cleared() {
    let project = Project::new(SHOP);
    let (mut graph, cart) = (project.graph(), project.root().join("cart.py"));
    graph.set_overlay(&cart, "");
    project.write("cart.py", "from tax import rate\n");
    assert!(!graph.refresh());
    assert_eq!(uses_of_rate(&graph), 0);
    graph.clear_overlay(&cart);
    assert_eq!(uses_of_rate(&graph), 1);
}

#[test]
fn the_walk_leaves_out_what_is_ignored_foreign_or_minified() {
    let project = Project::new(
        "//- .gitignore\nout\n//- out/a.js\n\n//- node_modules/a.js\n\n//- a.min.js\n\n//- kept.js\n",
    );
    project.write("dense.js", &"f();".repeat(10_000));
    project.write("huge.js", &"f();\n".repeat(500_000));
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.root(), project.root().join("loop")).unwrap();
    let mut graph = project.graph();
    assert!(!graph.refresh_paths([project.root().join("out/a.js")]));
    assert_eq!(graph.files(), [project.root().join("kept.js").into()]);
}

#[test]
fn an_opened_folder_is_indexed_and_watched_whatever_hides_it() {
    for folder in ["out", "deep/app", ".tools", "node_modules/shop"] {
        let project = Project::new("//- .gitignore\nout\ndeep/**\n//- deep/other.py\n");
        let files = [("tax.py", "def rate(): ..."), (".gitignore", "old.py"), ("old.py", "")];
        files.iter().for_each(|(name, text)| project.write(&format!("{folder}/{name}"), text));
        let mut graph = Graph::watch(&[project.root().into()], &UNCACHED, || {});
        assert_eq!(graph.files(), [], "{folder}");

        assert!(graph.set_opened(&[project.root().join(folder)]));
        project.write(&format!("{folder}/cart.py"), "from tax import rate\nrate()\n");
        graph.refresh();
        assert_eq!((graph.files().len(), uses_of_rate(&graph)), (2, 2), "{folder}");

        assert!(graph.set_opened(&[]));
        assert_eq!(graph.files(), [], "{folder}");
    }
}

#[test]
fn syntax_errors_are_placed() {
    let project = Project::new(
        "//- a.py\nx: 'not (' = 1\n//- b.rs\nfn a() {}\nfn b() { let x = 1 }\n//- c.ts\n\n\nlet = = 1;\n",
    );
    let graph = project.graph();
    let lines = |name| -> Vec<_> {
        graph.syntax_errors(&project.root().join(name)).iter().map(|it| it.start.line).collect()
    };
    assert_eq!([lines("a.py"), lines("b.rs"), lines("c.ts")], [vec![], vec![1], vec![2]]);
}

#[test]
fn home_is_not_indexed_but_a_folder_in_it_is() {
    let project = Project::new("//- code/a.py\n");
    let options = Options { home: Some(project.root().into()), ..UNCACHED };
    let home = Graph::build(&[project.root().into()], &options);
    assert!(home.files().is_empty() && home.limits()[0].contains("home folder"));
    let inside = Graph::build(&[project.root().join("code")], &options);
    assert!(inside.files().len() == 1 && inside.limits().is_empty());
}

#[test]
fn a_stale_or_damaged_cache_changes_no_answer() {
    let (project, folder) = (Project::new(SHOP), tempfile::tempdir().unwrap());
    let roots = [project.root().to_path_buf()];
    let build =
        || Graph::build(&roots, &Options { cache_dir: Some(folder.path().into()), ..UNCACHED });
    let cached = || Cache::new(folder.path(), &roots).load().map(|files| files.len());
    assert_eq!((uses_of_rate(&build()), cached()), (2, Some(2)));
    project.write("cart.py", "from tax import rate\n");
    assert_eq!(uses_of_rate(&build()), 1);

    let file = fs::read_dir(folder.path().join("graph")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&file, bytes).unwrap();
    assert_eq!(cached(), None);
    assert_eq!((uses_of_rate(&build()), cached()), (1, Some(2)));
}

#[test]
fn a_type_that_doubles_at_each_step_is_given_up() {
    let project = Project::new(SHOP);
    let chain: String =
        (0..3000).map(|step| format!("v{} = (v{step}, v{step})[0]\n", step + 1)).collect();
    project.write("chain.py", &format!("{chain}v3000.rate()\n"));
    let graph = project.graph();
    let references = graph.references(graph.search(|name| name == "rate")[0].id);
    assert_eq!((references.resolved.len(), references.possible.len()), (2, 1));
}

#[test]
fn generated_files_are_told_by_the_comments_that_open_them() {
    let project = Project::new("");
    for (name, text) in [
        ("go.ts", "// Licence\n\n// Code generated by protoc. DO NOT EDIT.\n"),
        ("meta.js", "/**\n * @generated SignedSource\n */\n"),
        ("net.rs", "// <auto-generated />\n"),
        ("pb2.py", "# Generated by the protocol buffer compiler.  DO NOT EDIT!\n"),
        ("kept/migration.py", "# Generated by Django\n"),
        (
            "kept/generator.py",
            "def header():\n    # @generated\n    return 'generated, do not edit'\n",
        ),
    ] {
        project.write(name, text);
    }
    let kept = ["kept/generator.py", "kept/migration.py"].map(|it| project.root().join(it).into());
    assert_eq!(project.graph().files(), kept);
}

#[test]
fn builds_at_once_share_one_cache() {
    let (project, folder) = (Project::new(SHOP), tempfile::tempdir().unwrap());
    let options = Options { cache_dir: Some(folder.path().into()), ..UNCACHED };
    let roots = [project.root().to_path_buf()];
    std::thread::scope(|threads| {
        for build in [Graph::build, Graph::rebuild, Graph::build, Graph::rebuild] {
            let (roots, options) = (&roots, &options);
            threads.spawn(move || {
                (0..10).for_each(|_| assert_eq!(uses_of_rate(&build(roots, options)), 2))
            });
        }
    });
    assert_eq!(fs::read_dir(folder.path().join("graph")).unwrap().count(), 1);
}

/// Files that can see each other, and the lines that they are made of.
const FAMILIES: &[(&[&str], &[&str])] = &[
    (
        &["a.py", "b.py", "b/__init__.py", "c.py"],
        &[
            "from a import *",
            "from b import *",
            "from c import A as B",
            "from b import make",
            "class A:\n    def go(self): return make()",
            "class B(A):\n    def go(self): ...",
            "class A(B): ...",
            "def make(): return B()",
            "make().go().go()",
            "def broken(",
            "# @generated",
        ],
    ),
    (
        &["a.ts", "b.ts", "b/index.ts", "c.ts"],
        &[
            "export * from './a';",
            "export * from './b';",
            "import { A, make } from './b';",
            "import { A as B } from 'lib';",
            "export class A { go() { return make(); } }",
            "export class B extends A { go() {} }",
            "export function make() { return new B(); }",
            "function make(): A {}",
            "make().go().go();",
            "class {",
        ],
    ),
    (
        &["lib.rs", "a.rs", "b.rs", "b/mod.rs"],
        &[
            "pub mod a; pub mod b;",
            "pub use crate::a::*;",
            "pub use crate::b::*;",
            "pub struct A;",
            "pub trait T { fn go(&self) -> A; }",
            "impl T for A { fn go(&self) -> A { A.go().stop() } }",
            "impl A { fn stop(self) -> A { self.go() } }",
            "fn broken(",
        ],
    ),
];
const RULES: &[(&str, &str)] = &[
    (".gitignore", "b/"),
    (".gitignore", "a.*"),
    (".gitignore", ""),
    ("tsconfig.json", r#"{"compilerOptions": {"paths": {"lib": ["./a"]}}}"#),
    ("tsconfig.json", r#"{"compilerOptions": {"paths": {"lib": ["./c"]}}}"#),
    ("b/package.json", r#"{"name": "lib"}"#),
];

#[derive(Clone, Debug)]
enum Step {
    Save(usize, Vec<usize>),
    Type(usize, Vec<usize>),
    Close(usize),
    Remove(usize),
    Rename(usize, usize),
    /// Between `b` and `away`.
    MoveFolder,
    Rule(usize),
    /// From the cache.
    Restart,
}

fn step() -> impl Strategy<Value = Step> {
    let lines = || prop::collection::vec(0..1000usize, 0..7);
    prop_oneof![
        4 => (0..4usize, lines()).prop_map(|(file, lines)| Step::Save(file, lines)),
        4 => (0..4usize, lines()).prop_map(|(file, lines)| Step::Type(file, lines)),
        1 => (0..4usize).prop_map(Step::Close),
        1 => (0..4usize).prop_map(Step::Remove),
        1 => (0..4usize, 0..4usize).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => Just(Step::MoveFolder),
        2 => (0..RULES.len()).prop_map(Step::Rule),
        1 => Just(Step::Restart),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_updated_graph_equals_a_rebuilt_one(
        family in 0..FAMILIES.len(),
        watches: bool,
        first in prop::collection::vec(prop::collection::vec(0..1000usize, 3..7), 4),
        steps in prop::collection::vec(step(), 1..12),
    ) {
        let (project, cache) = (Project::new(""), tempfile::tempdir().unwrap());
        let (names, lines) = FAMILIES[family];
        let (at, roots) = (|name: &str| project.root().join(name), [project.root().to_path_buf()]);
        let text = |picks: &[usize]| picks.iter().map(|pick| lines[pick % lines.len()]).collect::<Vec<_>>().join("\n");
        let save = |name: &str, text: &str| {
            project.write(name, text);
            // Old enough for the graph to go by the file's stamp.
            let old = SystemTime::now() - std::time::Duration::from_secs(60);
            fs::File::options().write(true).open(at(name)).unwrap().set_modified(old).unwrap();
        };
        let cached = Options { cache_dir: Some(cache.path().into()), ..UNCACHED };
        let start = || if watches { Graph::watch(&roots, &cached, || {}) } else { Graph::build(&roots, &cached) };
        names.iter().zip(&first).for_each(|(name, picks)| save(name, &text(picks)));

        let (mut graph, mut buffers) = (start(), FxHashMap::default());
        for step in steps {
            match step {
                Step::Save(file, picks) => save(names[file], &text(&picks)),
                Step::Type(file, picks) => {
                    graph.set_overlay(&at(names[file]), &text(&picks));
                    buffers.insert(at(names[file]), text(&picks));
                }
                Step::Close(file) => {
                    graph.clear_overlay(&at(names[file]));
                    buffers.remove(&at(names[file]));
                }
                Step::Remove(file) => _ = fs::remove_file(at(names[file])),
                Step::Rename(from, to) => _ = fs::rename(at(names[from]), at(names[to])),
                Step::MoveFolder => _ = fs::rename(at("away"), at("b")).or_else(|_| fs::rename(at("b"), at("away"))),
                Step::Rule(rule) => save(RULES[rule].0, RULES[rule].1),
                Step::Restart => (graph, buffers) = (start(), FxHashMap::default()),
            }
            graph.refresh();
            let mut rebuilt = project.graph();
            buffers.iter().for_each(|(path, text)| rebuilt.set_overlay(path, text));
            prop_assert_eq!(answers(&graph), answers(&rebuilt));
        }
    }
}
