//! What every command promises: an example in its help, JSON for a listing, and completions.

use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const LISTINGS: [&str; 8] = ["list", "show", "search", "status", "get", "stats", "doctor", "trust"];

pub(crate) struct Page {
    pub(crate) path: Vec<String>,
    help: String,
    is_leaf: bool,
}

pub(crate) fn walk(world: &World, path: Vec<String>, pages: &mut Vec<Page>) {
    let arguments: Vec<_> = path.iter().map(String::as_str).chain(["--help"]).collect();
    let help = world.stdout_of(&arguments);
    let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = (section.take_while(|line| !line.is_empty()))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .map(str::to_owned)
        .collect();
    pages.push(Page { path: path.clone(), help, is_leaf: names.is_empty() });
    for name in names {
        walk(world, [path.clone(), vec![name]].concat(), pages);
    }
}

#[test]
fn every_command_has_an_example_and_every_listing_has_json() {
    let (world, mut pages) = (World::new(), Vec::new());
    walk(&world, Vec::new(), &mut pages);
    assert!(pages.iter().any(|page| page.path == ["sessions", "prune"]), "the walk goes down");
    for Page { path, help, is_leaf } in pages {
        let command = format!("cowrite {}", path.join(" "));
        let examples = help.split_once("\nExample:").or_else(|| help.split_once("\nExamples:"));
        let (_, examples) = examples.unwrap_or_else(|| panic!("`{command}` has no example"));
        assert_contains!(examples, command.trim_end());
        let is_listing =
            help.starts_with("List ") || path.last().is_some_and(|it| LISTINGS.contains(&&**it));
        let has_json = help.lines().any(|line| line.trim_start().starts_with("--json"));
        assert!(has_json || !(is_leaf && is_listing), "`{command}` has no --json");
    }
}

#[test]
fn trust_shows_what_it_would_cover_as_json() {
    let world = World::new().with_files([(".cowrite/config.toml", "model = 'chat/large'")]);
    let shown = || -> Value {
        serde_json::from_str(&world.stdout_of(&["trust", "--show", "--json"])).unwrap()
    };
    assert_eq!(shown()["settings"], json!([r#"model = "chat/large""#]));
    assert_eq!(shown()["standing"], "untrusted");
    world.stdout_of(&["trust"]);
    assert_eq!(shown()["standing"], "trusted");
}

#[test]
fn each_shell_gets_a_script() {
    let world = World::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert_contains!(world.stdout_of(&["completions", shell]), "older-than");
    }
    assert_contains!(world.failure_of(&["completions", "dos"], 2), "possible values");
}

#[cfg(unix)]
#[test]
fn bash_completes_a_subcommand() {
    let world = World::new();
    world.write("script.bash", world.stdout_of(&["completions", "bash"]));
    let press_tab = "source script.bash; COMP_WORDS=(cowrite sessions pr); COMP_CWORD=2; \
                     _cowrite cowrite pr sessions; echo \"${COMPREPLY[@]}\"";
    let output = world.command("bash").args(["-c", press_tab]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "prune\n", "{output:?}");
}
