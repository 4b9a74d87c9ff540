use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::References;
use crate::fixture::{Project, UNCACHED};

const SHOP: &str = "//- tax.py\ndef rate(): ...\n//- cart.py\nfrom tax import rate\nrate()\n";

/// Every answer about references that the graph can give.
fn answers(graph: &Graph) -> Vec<(String, References)> {
    let definitions = graph.search(|_| true).into_iter();
    definitions
        .map(|definition| (definition.qualified_name, graph.references(definition.id)))
        .collect()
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
fn depth_and_growth_are_bounded() {
    let project = Project::new(SHOP);
    for extension in ["py", "ts", "rs"] {
        project.write(
            &format!("deep.{extension}"),
            &format!("{}1{}", "f(\n".repeat(20_000), ")\n".repeat(20_000)),
        );
    }
    let chain: String =
        (0..3000).map(|step| format!("v{} = (v{step}, v{step})[0]\n", step + 1)).collect();
    project.write("chain.py", &format!("{chain}v3000.rate()\n"));
    let graph = project.graph();
    let references = graph.references(graph.search(|name| name == "rate")[0].id);
    assert_eq!((references.resolved.len(), references.possible.len()), (2, 1));
}

const PATHS: [&str; 4] = ["a.py", "b.py", "b/__init__.py", "c.py"];
const LINES: [&str; 10] = [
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
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_updated_graph_equals_a_rebuilt_one(
        edits in prop::collection::vec((0..PATHS.len(), 0..4, prop::collection::vec(0..LINES.len(), 0..6)), 1..10)
    ) {
        let project = Project::new("");
        let mut graph = project.graph();
        for (file, manner, lines) in edits {
            let (path, text) = (project.root().join(PATHS[file]), lines.iter().map(|&line| LINES[line]).collect::<Vec<_>>().join("\n"));
            graph.clear_overlay(&path);
            project.write(PATHS[file], &text);
            match manner {
                0 => graph.set_overlay(&path, &text),
                1 => _ = graph.refresh_paths([path.clone()]),
                2 => _ = graph.refresh(),
                _ => {
                    fs::remove_file(&path).unwrap();
                    graph.refresh();
                }
            }
            prop_assert_eq!(answers(&graph), answers(&project.graph()));
        }
    }
}
