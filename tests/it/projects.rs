//! Projects as people open them, and what searches cover in each.

use std::path::Path;

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::lsp::LspClient;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::files::{call, call_while, read};

const NEEDLE: &str = "needle\n";

fn grep(path: impl AsRef<Path>) -> (&'static str, Value) {
    ("grep", json!({"pattern": "needle", "path": path.as_ref()}))
}

fn glob(pattern: &str) -> (&'static str, Value) {
    ("glob", json!({"pattern": pattern}))
}

fn list(path: &str) -> (&'static str, Value) {
    ("list_dir", json!({"path": path}))
}

fn outline(path: impl AsRef<Path>) -> (&'static str, Value) {
    ("graph_query", json!({"op": "outline", "path": path.as_ref()}))
}

/// The result of a grep that finds [`NEEDLE`] in these files.
fn hits<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> String {
    let lines = paths.into_iter().map(|path| format!("{}:1:needle", path.as_ref().display()));
    lines.collect::<Vec<_>>().join("\n")
}

fn with_needles(world: World, paths: &[&str]) -> World {
    world.with_files(paths.iter().map(|path| (*path, NEEDLE)))
}

fn git(world: &World, arguments: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    let output =
        world.command("git").args(identity).args(arguments.split(' ')).output().expect("git runs");
    assert!(output.status.success(), "git {arguments}: {output:?}");
}

fn breadth_notices(session: &Session) -> usize {
    session.story().concat().matches("holds too much to be one project").count()
}

#[test]
fn one_package_of_a_monorepo_can_search_and_read_the_rest() {
    let rules = [(".git/HEAD", ""), (".gitignore", "*.log\n/apps/web/dist\n")];
    let needles = ["apps/web/a.ts", "apps/web/a.log", "apps/web/dist/a.js", "lib/b.ts", "../c.ts"];
    let world = with_needles(World::new().with_files(rules), &needles);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session_with(json!({"cwd": world.path("apps/web")}));
    let ask = |tool_call| call(&world, &session, tool_call);

    assert_eq!(ask(grep("")), hits(["a.ts"]));
    assert_eq!(ask(list(".")), "a.ts\n[Ignore files hide 2 more.]");
    let hint = format!("whole project, start from {}.]", world.project().display());
    assert_contains!(ask(glob("b.ts")), hint);
    assert_contains!(ask(("grep", json!({"pattern": "hay"}))), hint);

    let sibling = world.path("lib/b.ts");
    assert_eq!(ask(grep(world.project())), hits([Path::new("a.ts"), &sibling]));
    assert_eq!(ask(glob("../../**/b.ts")), sibling.display().to_string());
    assert_contains!(ask(read("../../lib/b.ts")), "needle");
    let outside = call_while(&world, &session, grep("../../.."), || session.permission().allow());
    assert_contains!(outside, "c.ts");
    assert_eq!(breadth_notices(&session), 0);
}

#[test]
fn the_graph_covers_a_folder_that_its_repository_ignores_once_it_is_opened() {
    let world = World::new().with_files([
        (".git/HEAD", ""),
        (".gitignore", "scratch/\n"),
        ("scratch/prices.py", "def total(): pass\n"),
        ("scratch/till.py", "from prices import total\ntotal()\n"),
    ]);
    let editor = world.editor(Profile::Plain);
    for (folder, is_covered) in [("", false), ("scratch", true), ("", false)] {
        let mut client = LspClient::spawn(&world);
        client.initialize(json!({"rootUri": world.uri(folder), "capabilities": {}}));
        assert_eq!(
            client.references("scratch/prices.py", (0, 4)).len(),
            2 * usize::from(is_covered)
        );

        let session = editor.new_session_with(json!({"cwd": world.path(folder)}));
        let callers = ("graph_query", json!({"op": "callers", "symbol": "total"}));
        let told = call(&world, &session, callers);
        assert_eq!(told.contains("till.py"), is_covered, "{told}");

        let mut command = world.cowrite();
        command.args(["graph", "callers", "total"]).current_dir(world.path(folder));
        let printed = command.output().expect("the binary starts").stdout;
        assert_eq!(String::from_utf8_lossy(&printed).contains("till.py"), is_covered);
    }
}

#[test]
fn searches_cover_every_root_once_under_its_own_rules() {
    let rules = [(".gitignore", "vendor/\n"), ("../api/.gitignore", "*.md\n")];
    let needles =
        ["a.md", "inner/b.rs", "vendor/c.rs", "../api/src/d.rs", "../api/e.md", "../other/f.rs"];
    let world = with_needles(World::new().with_files(rules), &needles);
    let editor = world.editor(Profile::Plain);
    let roots = ["inner", "vendor", "../api", "../api"].map(|root| world.path(root));
    let session = editor.new_session_with(json!({"additionalDirectories": roots}));
    let ask = |tool_call| call(&world, &session, tool_call);

    let far = world.path("../api/src/d.rs").display().to_string();
    for everywhere in ["", "."] {
        assert_eq!(ask(grep(everywhere)), hits(["a.md", "inner/b.rs", "vendor/c.rs", &far]));
    }
    assert_eq!(ask(glob("*.rs")), format!("inner/b.rs\nvendor/c.rs\n{far}"));
    assert_eq!(ask(glob("src/*.rs")), far);
    assert_contains!(ask(glob("nowhere/*.rs")), "nowhere");
    assert_eq!(ask(grep(world.project())), hits(["a.md", "inner/b.rs"]));
    assert_eq!(ask(list(".")), ".gitignore\na.md\ninner/\n[Ignore files hide 1 more.]");
}

#[test]
fn several_roots_share_one_limit() {
    let world = World::new();
    world.write("a", NEEDLE.repeat(99));
    world.write("../api/b", NEEDLE.repeat(5));
    world.write("../web/c", NEEDLE.repeat(5));
    let editor = world.editor(Profile::Plain);
    let roots = ["../api", "../web"].map(|root| world.path(root));
    let session = editor.new_session_with(json!({"additionalDirectories": roots}));
    let end = format!("a:99:needle\n{}\n[The first 100 of 109.", hits([world.path("../api/b")]));
    assert_contains!(call(&world, &session, grep("")), end);
}

#[test]
fn a_worktree_is_its_own_project_with_the_repositorys_excludes() {
    let world = with_needles(World::new(), &["src/a.rs"]);
    for command in ["init -q", "add .", "commit -qm first", "worktree add -q trees/fix"] {
        git(&world, command);
    }
    world.write(".git/info/exclude", "*.log\n");
    world.write(".gitignore", "*.rs\n");
    let world = with_needles(world, &["trees/fix/src/a.log", "trees/fix/b.rs"]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session_with(json!({"cwd": world.path("trees/fix/src")}));

    let found = call(&world, &session, grep(".."));
    assert_eq!(found, hits([world.path("trees/fix/b.rs"), "a.rs".into()]));
    assert_eq!(call(&world, &session, list("..")), "b.rs\nsrc/");
    let main_tree = read("../../../src/a.rs");
    let told = call_while(&world, &session, main_tree, || session.permission().allow());
    assert_contains!(told, "needle");
}

#[test]
fn a_submodule_keeps_its_own_rules_from_inside_and_from_above() {
    let world = with_needles(World::new(), &["../library/a.md"]);
    world.write("../library/.gitignore", "*.log\n");
    for command in ["init -q", "add .", "commit -qm first"] {
        git(&world, &format!("-C ../library {command}"));
    }
    git(&world, "init -q");
    git(&world, "-c protocol.file.allow=always submodule add -q ../library sub");
    world.write(".gitignore", "*.md\n");
    let world = with_needles(world, &["top.log", "top.md", "sub/b.log"]);
    let editor = world.editor(Profile::Plain);

    assert_eq!(call(&world, &editor.new_session(), grep("")), hits(["sub/a.md", "top.log"]));
    let inside = editor.new_session_with(json!({"cwd": world.path("sub")}));
    assert_eq!(call(&world, &inside, glob("*")), ".gitignore\na.md");
}

#[test]
fn without_git_only_the_folders_own_ignore_files_apply() {
    // A home folder kept in git, with everything ignored, is a common way to store dotfiles.
    let rules = [
        ("../home/.git/HEAD", ""),
        ("../home/.gitignore", "*\n"),
        ("../home/notes/.gitignore", "*.log\n/src/deep/made.txt\n"),
        ("../home/notes/src/.gitignore", "!kept.log\n"),
    ];
    let world = World::new().with_files(rules);
    for name in ["a.txt", "a.log", "kept.log", "made.txt"] {
        world.write(format!("../home/notes/src/deep/{name}"), NEEDLE);
    }
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session_with(json!({"cwd": world.home().join("notes")}));
    for path in ["", "src", "src/deep"] {
        let found = call(&world, &session, grep(path));
        assert_eq!(found, hits(["src/deep/a.txt", "src/deep/kept.log"]), "in {path:?}");
    }
    assert_eq!(breadth_notices(&session), 0);
}

#[test]
fn in_home_walks_are_capped_and_the_user_is_told_once() {
    let world = with_needles(World::new(), &["../home/empty"]);
    world.write("../home/code/a.py", "def needle(): pass\n");
    // Links are much cheaper to make than files, but some file systems allow only 1,024 to each.
    for folder in 0..51 {
        let first = world.home().join(format!("many/{folder}/first"));
        world.write(&first, "");
        for link in 0..1000 {
            std::fs::hard_link(&first, first.with_file_name(link.to_string())).unwrap();
        }
    }
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session_with(json!({"cwd": world.home()}));
    let ask = |tool_call| call(&world, &session, tool_call);

    assert_contains!(ask(glob("*.none")), "too large to search in full");
    assert_eq!(ask(glob("many/**/*.none")), "No files match.");
    assert_eq!(ask(grep("code")), "code/a.py:1:def needle(): pass");
    assert_contains!(ask(outline("code/a.py")), "home folder");
    assert_eq!(breadth_notices(&session), 1);

    let inside = editor.new_session_with(json!({"cwd": world.home().join("code")}));
    assert_contains!(call(&world, &inside, outline("a.py")), "needle");
}

#[cfg(unix)]
#[test]
fn at_the_root_nothing_is_indexed_and_named_folders_are_searched() {
    let world = World::new().with_files([("a.py", NEEDLE)]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session_with(json!({"cwd": "/"}));
    let file = world.path("a.py");

    let found = call(&world, &session, grep(world.project()));
    assert_eq!(found, hits([file.strip_prefix("/").unwrap()]));
    assert_contains!(call(&world, &session, outline(&file)), "root");
    call(&world, &session, grep(&file));
    assert_eq!(breadth_notices(&session), 1);
}

#[test]
fn grep_finds_the_text_that_a_read_shows() {
    let text = "un thé\r\nun café “noir”\r\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let long = format!("{}{text}", "x".repeat(70_000));
    let world = World::new();
    let files = [
        ("big-endian", utf16(text, u16::to_be_bytes)),
        ("bom", format!("\u{feff}{text}").into_bytes()),
        ("crlf", text.into()),
        ("little-endian", utf16(text, u16::to_le_bytes)),
        ("long", long.clone().into()),
        ("long-utf16", utf16(&long, u16::to_le_bytes)),
        ("windows-1252", b"un th\xe9\r\nun caf\xe9 \x93noir\x94\r\n".to_vec()),
    ];
    files.iter().for_each(|(name, bytes)| world.write(name, bytes));
    world.write("binary", format!("{long}\0"));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    let found = call(&world, &session, ("grep", json!({"pattern": "^un café .noir.$"})));
    assert_eq!(found, files.map(|(name, _)| format!("{name}:2:un café “noir”")).join("\n"));
    let first_line = ("grep", json!({"pattern": "^un thé$", "glob": "bom"}));
    assert_eq!(call(&world, &session, first_line), "bom:1:un thé");
}

#[test]
fn grep_reaches_the_end_of_a_file_too_large_to_read() {
    let world = World::new();
    world.write("huge", format!("{}\n", "x".repeat(1023)).repeat(17 << 10) + NEEDLE);
    let editor = world.editor(Profile::Plain);
    assert_eq!(call(&world, &editor.new_session(), grep("")), "huge:17409:needle");
}

#[test]
fn files_that_were_never_saved_follow_the_rules_of_saved_ones() {
    let shown = ["a.rs", "new/deep/b.py", "src/c.rs", "src/kept.log"];
    let hidden = ["build/d.rs", "new/deep/e.log", "src/f.log", "src/.git/g", "../away/h.rs"];
    for (marker, is_saved) in [(".git/HEAD", true), (".git/HEAD", false), ("../other", false)] {
        let rules = [(".gitignore", "build/\n*.log\n"), ("src/.gitignore", "!kept.log\n")];
        let world = World::new().with_files(rules).with_files([(marker, "")]);
        let editor = world.linked_editor(Profile::Plain);
        // A `.git` folder on the disk would make `src` a repository of its own.
        for path in shown.iter().chain(&hidden).filter(|path| !is_saved || !path.contains(".git")) {
            if is_saved {
                world.write(path, NEEDLE);
            } else {
                editor.edit(path, |text| text.push_str(NEEDLE));
            }
        }
        editor.sync();
        let session = editor.new_session();
        let ask = |tool_call| call(&world, &session, tool_call);

        assert_eq!(ask(grep("")), hits(shown));
        assert_eq!(ask(grep("src")), hits(["src/c.rs", "src/kept.log"]));
        assert_eq!(ask(grep("new/deep")), hits(["new/deep/b.py"]));
        assert_eq!(ask(grep("build")), hits(["build/d.rs"]));
        assert_eq!(ask(grep("src/f.log")), hits(["src/f.log"]));
        let python = ("grep", json!({"pattern": "needle", "glob": "*.py"}));
        assert_eq!(ask(python), hits(["new/deep/b.py"]));
        assert_eq!(ask(glob("*.rs")), "a.rs\nsrc/c.rs");
        assert_eq!(ask(glob("new/**")), "new/deep/b.py");
        assert_eq!(ask(list(".")), ".gitignore\na.rs\nnew/\nsrc/\n[Ignore files hide 1 more.]");
        assert_eq!(ask(list("new/deep")), "b.py\n[Ignore files hide 1 more.]");
        assert_contains!(ask(list("a.rs")), "not a folder");
    }
}
