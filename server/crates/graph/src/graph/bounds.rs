//! What must neither crash nor hang the graph, tried on every language.

use std::fs;

use crate::Graph;
use crate::fixture::Project;
use crate::languages::{self, ALL};

/// An extension; a whole definition named `first`; text that follows it; and a statement around
/// the expression `NEST`. Two files are made of it, in which `Me` and `You` swap, so that they
/// import each other and inherit from each other.
#[rustfmt::skip]
const SAMPLES: &[[&str; 4]] = &[
    ["py", "def first(): pass\n", "from You import *\nfrom You import You, loop\nclass Me(You):\n    def go(self, é: 'You'): return self.go().gone(loop, f'{é}')\n", "x = NEST"],
    ["ts", "function first() {}\n", "export * from './You';\nimport { You, loop } from './You';\nexport class Me<T> extends You<Me<T>> { go(é: You) { return this.go().gone(loop, `${é}`); } }\n", "x = NEST;"],
    ["tsx", "function first() {}\n", "import { You } from './You';\nexport class Me extends You { go() { return <You a={this.gone()}>é</You>; } }\n", "x = NEST;"],
    ["js", "function first() {}\n", "const { You } = require('./You');\nclass Me extends You { go() { return this.go().gone(); } }\nmodule.exports = { Me, ...require('./You') };\n", "x = NEST;"],
    ["rs", "fn first() {}\n", "#[path = \"You.rs\"] mod other;\npub use other::*;\npub type AMe = AYou;\npub trait Me: You { fn go(&self, a: AMe) { self.gone(); println!(\"é{}\", a.go()); } }\n", "fn f() { NEST; }"],
    ["go", "package p\nfunc first() {}\n", "type Me struct { *You }\ntype IMe interface { IYou }\nfunc (m Me) Go(i IMe) You { return m.Go(i.Gone()).Gone(\"é\") }\n", "package p\nvar x = NEST"],
    ["java", "package p;\nimport static p.You.*;\nclass first {}\n", "class Me<T extends Me<T>> extends You<T> { You go(T t) { return gone(t.go(t), \"é\").go(); } }\n", "class A { int x = NEST; }"],
    ["kt", "package p\nimport p.You.*\nfun first() {}\n", "typealias AMe = AYou\nclass Me : You() {\n  fun go(a: AMe) = go(a).gone(\"é${a.go()}\")\n}\n", "val x = NEST"],
    ["rb", "def first; end\n", "require_relative 'You'\nmodule MMe\n  include MYou\nend\nclass Me < You\n  include MMe\n  def go; go.gone(\"é#{go}\"); end\nend\n", "x = NEST"],
    ["cs", "using static You;\nclass first {}\n", "class Me : You { You Go(Me m) { return Gone($\"é{m}\").Go(m); } }\n", "class A { int x = NEST; }"],
    ["php", "<?php\nfunction first() {}\n", "require 'You.php';\ntrait TMe { use TYou; }\nclass Me extends You { use TMe; function go() { return $this->go()->gone(\"é\"); } }\n", "<?php $x = NEST;"],
    ["c", "void first(void) {}\n", "#include \"You.c\"\n#define MMe MYou\ntypedef You Me;\nint go(Me *m) { return go(m->gone) + MMe; }\n", "int x = NEST;"],
    ["cpp", "void first() {}\n", "#include \"You.cpp\"\nnamespace NMe { using namespace NYou; }\nusing namespace NMe;\nstruct Me : You { auto go() { return go().gone(\"é\"); } };\n", "int x = NEST;"],
    ["swift", "func first() {}\n", "typealias AMe = AYou\nclass Me: You {\n  func go(a: AMe) -> You { return go(a: a).gone(\"é\\(a.go())\") }\n}\n", "let x = NEST"],
    ["dart", "import 'You.dart';\nexport 'You.dart';\nvoid first() {}\n", "class Me extends You { go() => go().gone('é${go()}'); }\n", "var x = NEST;"],
    ["json", "{\"first\": 1,\n", "\"extends\": \"./You.json\", \"Me\": {\"é\": [1]}}\n", "{\"x\": NEST}"],
    ["toml", "[first]\n", "path = 'You.toml'\n[[Me.\"é\"]]\nx = { y = 1 }\n", "x = NEST"],
    ["html", "<p id=\"first\"></p>\n", "<div id=\"Me\"><a href=\"You.html\">é</a></div>\n", "<body>NEST</body>"],
];

/// What opens and what closes one level.
const NESTINGS: &[(&str, &str)] = &[
    ("f(\n", ")\n"),
    ("[\n", "]\n"),
    ("", ".\nf()"),
    ("1 +\n", ""),
    ("{\n", "}\n"),
    ("<b>\n", ""),
];
/// Well past the depth at which trees are cut.
const DEPTH: usize = 2000;

fn samples() -> impl Iterator<Item = [&'static str; 4]> {
    SAMPLES.iter().copied().filter(|[extension, ..]| Graph::supports(&file_name(extension)))
}

fn file_name(extension: &str) -> std::path::PathBuf {
    format!("Me.{extension}").into()
}

/// Calls the extractor itself, since a build would survive its panic.
fn extract(extension: &str, text: &str) -> crate::facts::Facts {
    let language = languages::of_source(&file_name(extension)).unwrap();
    crate::workers::run(|| language.facts(text, extension, &mut Default::default()))
}

fn ask_everything(graph: &Graph) {
    for definition in graph.search(|_| true) {
        graph.references(definition.id);
        graph.implementations(definition.id);
        graph.overridden(definition.id);
    }
    graph.files().iter().for_each(|path| _ = graph.file_dependencies(path));
}

#[test]
fn every_language_has_a_sample() {
    for language in ALL.iter().filter(|language| language.extensions != ["classical"]) {
        let has_sample = samples().any(|[extension, ..]| language.extensions.contains(&extension));
        assert!(has_sample, "add a row to SAMPLES for {:?}", language.extensions);
    }
}

#[test]
fn cycles_of_imports_inheritance_and_links_end() {
    for [extension, first, rest, _] in samples() {
        let (project, text) = (Project::new(""), [first, rest].concat());
        let swapped = text.replace("Me", "\0").replace("You", "Me").replace('\0', "You");
        project.write(&format!("Me.{extension}"), &text);
        project.write(&format!("You.{extension}"), &swapped);
        #[cfg(unix)]
        for (name, target) in
            [("up", "."), (&format!("own.{extension}"), &format!("own.{extension}"))]
        {
            std::os::unix::fs::symlink(target, project.root().join(name)).unwrap();
        }
        let graph = project.graph();
        assert_eq!(graph.search(|name| name.ends_with("first")).len(), 2, "{extension}");
        ask_everything(&graph);
    }
}

#[test]
fn deep_nesting_is_cut() {
    for [extension, _, _, statement] in samples() {
        let project = Project::new("");
        for (number, (open, close)) in NESTINGS.iter().enumerate() {
            let nest = format!("{}x{}", open.repeat(DEPTH), close.repeat(DEPTH));
            project.write(&format!("n{number}.{extension}"), &statement.replace("NEST", &nest));
        }
        let graph = project.graph();
        assert_eq!(graph.files().len(), NESTINGS.len(), "an extractor of {extension} panicked");
        ask_everything(&graph);
    }
}

#[test]
fn a_line_of_50_mb_is_skipped_on_disk_and_in_a_buffer() {
    let (project, line) = (Project::new(""), "f(1);".repeat(10_000_000));
    project.write("line", &line);
    for [extension, ..] in samples() {
        fs::hard_link(project.root().join("line"), project.root().join(file_name(extension)))
            .unwrap();
    }
    let mut graph = project.graph();
    for [extension, ..] in samples() {
        graph.set_overlay(&project.root().join(file_name(extension)), &line);
    }
    assert!(graph.files().is_empty());
}

#[test]
fn any_prefix_of_a_file_gives_what_it_can() {
    let mut losses = Vec::new();
    for [extension, first, rest, _] in samples() {
        let text = [first, rest].concat();
        let has_first = |end: usize| {
            let facts = extract(extension, &text[..end]);
            facts.defs.iter().any(|def| facts.spelling(def.name).ends_with("first"))
        };
        let mut ends = (0..=text.len()).filter(|&end| text.is_char_boundary(end));
        losses.extend(
            ends.find(|&end| !has_first(end) && end >= first.len())
                .map(|end| text[..end].to_owned()),
        );
    }
    assert!(losses.is_empty(), "`first` is lost in {losses:#?}");
}
