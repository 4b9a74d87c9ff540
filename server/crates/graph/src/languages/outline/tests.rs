use crate::fixture::{Project, check};

fn outline(path: &str, text: &str) -> Vec<String> {
    let project = Project::new(&format!("//- {path}\n{text}"));
    let definitions = project.graph().definitions(&project.root().join(path));
    definitions.into_iter().map(|definition| definition.qualified_name).collect()
}

/// Each link as `from:line -> to`.
fn links(fixture: &str) -> Vec<String> {
    let project = Project::new(fixture);
    let graph = project.graph();
    let show = |path: &std::path::Path| {
        path.strip_prefix(project.root()).unwrap().to_string_lossy().replace('\\', "/")
    };
    let all = graph.files().into_iter().flat_map(|file| graph.links_from(&file));
    all.map(|link| {
        assert!(graph.links_to(&link.target).contains(&link.location));
        let line = link.location.range.start.line + 1;
        format!("{}:{line} -> {}", show(&link.location.path), show(&link.target))
    })
    .collect()
}

#[test]
fn json_outlines_three_levels_and_no_arrays() {
    let text = r#"{ // note
        "a": {"b": {"c": {"d": 1}}}, "list": [{"item": 1}], "": 0}"#;
    assert_eq!(outline("x.json", text), ["a", "a.b", "a.b.c", "list"]);
    assert!(outline("x.json", r#"[{"id": 1}]"#).is_empty());
}

#[test]
fn toml_outlines_tables_and_one_element_of_a_list() {
    let text = "top = 1\n[tool.lint]\n\"a b\" = 2\n[[bin]]\nname = 'x'\n[[bin]]\nname = 'y'\n";
    assert_eq!(outline("x.toml", text), ["top", "tool.lint", "tool.lint.a b", "bin", "bin.name"]);
}

#[test]
fn html_outlines_ids_but_not_in_comments_scripts_or_templates() {
    let text = r#"<main ID="app"><input id=name /><p id="{{ key }}"></p><!-- <a id="old"> -->
        <script>const text = '<b id="inner">';</script></main>"#;
    assert_eq!(outline("x.html", text), ["app", "name"]);
}

#[test]
fn a_syntax_error_gives_what_it_can() {
    assert!(outline("x.json", r#"{"kept": 1, "broken": }"#).contains(&"kept".into()));
    assert!(outline("x.toml", "[kept]\na = 1\nb = = \n").contains(&"kept".into()));
    assert_eq!(outline("x.html", r#"<div id="kept"><p></div><"#), ["kept"]);
}

#[test]
fn lockfiles_and_data_do_not_flood_the_index() {
    let keys = |count| (0..count).map(|n| format!("\"k{n}\": 0,\n")).collect::<String>();
    let lockfile = "{\n\"name\": \"app\",\n\"lockfileVersion\": 3\n}";
    assert!(outline("package-lock.json", lockfile).is_empty());
    assert!(outline("huge.json", &format!("{{{}\"z\": 0}}", keys(20_000))).is_empty());

    let wide = outline("wide.json", &format!("{{\"a\": {{{}\"z\": 0}}, \"last\": 1}}", keys(900)));
    assert_eq!((wide.len(), wide[199].as_str()), (200, "last"));
}

#[test]
fn values_stay_out_of_signatures() {
    let project = Project::new("//- a.json\n{\"key\": \"hush\"}\n//- b.toml\nkey = 'hush'\n");
    let keys = project.graph().search(|name| name == "key");
    assert_eq!(keys.iter().map(|key| key.signature.as_str()).collect::<Vec<_>>(), ["", ""]);
}

#[test]
fn paths_that_name_project_files_are_links() {
    let found = links(
        r##"//- site/about/index.html
<script src="/app.js?v=2"></script>
<a href="../">home</a> <a href="#top">top</a> <a href="https://example.com/app.js">away</a>
<a title="../app.js" href="gone.html">gone</a> <!-- <script src="../app.js"></script> -->
//- site/index.html
<a href='about/#team'>about</a>
//- site/app.js
//- base.json
{"$ref": "#/self", "name": "site", "version": "1.0"}
//- tsconfig.json
{"extends": "./base",
 "files": ["site/app.js"],
 "items": [{"$ref": "base.json#/a"}]}
//- Cargo.toml
[workspace]
members = ["core"]
name = "core"
//- core/Cargo.toml
lib = { path = "lib.rs" }
//- core/lib.rs
"##,
    );
    let expected = [
        "Cargo.toml:2 -> core/Cargo.toml",
        "core/Cargo.toml:1 -> core/lib.rs",
        "site/about/index.html:1 -> site/app.js",
        "site/about/index.html:2 -> site/index.html",
        "site/index.html:1 -> site/about/index.html",
        "tsconfig.json:1 -> base.json",
        "tsconfig.json:2 -> site/app.js",
        "tsconfig.json:3 -> base.json",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_manifest_is_outlined_and_still_steers_imports() {
    let manifest = r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#;
    assert_eq!(outline("tsconfig.json", manifest)[0], "compilerOptions");
    check(&format!(
        "//- tsconfig.json\n{manifest}\n//- src/a.ts\nexport function «=a»paths() {{}}\n\
         //- b.ts\nimport {{ «a»paths }} from '@/a';\n"
    ));
}
