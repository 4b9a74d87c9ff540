//! `cowrite setup EDITOR`, on settings files as people keep them.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::setup::{Ran, local, run};

const ZED: &str = ".config/zed/settings.json";
const JETBRAINS: &str = ".jetbrains/acp.json";
const KEPT: &str = r#"// My settings
{
  "theme": "Café", // not too bright
  /* "vim_mode": true, */
  "agent_servers": {
    // Paid for by work
    "Other": { "command": "other", "args": ["a // b",], },
  },
  "buffer_font_size": 15.0,
}
"#;

/// A world with that file in its home, and no editor on its `PATH`.
fn world_with(file: &str, content: impl AsRef<[u8]>) -> (World, PathBuf) {
    let world = World::new().with_env("PATH", "");
    let path = world.home().join(file);
    fs::create_dir_all(path.parent().expect("a folder")).expect("a writable home");
    fs::write(&path, content).expect("a writable home");
    (world, path)
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).expect("the file")
}

fn backup(path: &Path) -> PathBuf {
    path.with_added_extension("cowrite-backup")
}

#[track_caller]
fn setup(world: &World, arguments: &str) -> Ran {
    let arguments: Vec<_> = ["setup"].into_iter().chain(arguments.split(' ')).collect();
    let ran = run(world, &arguments, "");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran
}

/// The binary, as a JSON string.
fn command() -> String {
    json!(cowrite_tests::binary().canonicalize().expect("the binary")).to_string()
}

#[test]
fn the_diff_is_shown_and_only_a_yes_writes_it() {
    let (world, path) = world_with(ZED, KEPT);

    let printed = setup(&world, "zed --print");
    let (declined, unanswered) =
        (run(&world, &["setup", "zed"], "n\n"), run(&world, &["setup", "zed"], ""));

    assert_contains!(printed.stdout, "+    \"Cowrite\": {");
    assert_contains!(declined.stderr, printed.stdout);
    assert_eq!((declined.status, unanswered.status), (0, 2));
    assert_eq!((text(&path).as_str(), backup(&path).exists()), (KEPT, false));

    assert_eq!(run(&world, &["setup", "zed"], "y\n").status, 0);

    let entry = format!(
        "], }},\n    \"Cowrite\": {{\n      \"type\": \"custom\",\n      \"command\": {},\n      \
         \"args\": [\"acp\"],\n    }},\n",
        command()
    );
    let rest = r#"15.0,
  "lsp": {
    "cowrite": {
      "binary": {
        "path": COMMAND,
        "arguments": ["lsp"]
      }
    }
  },
  "code_lens": "on" /* added by cowrite setup */,
"#
    .replace("COMMAND", &command());
    assert_eq!(text(&path), KEPT.replace("], },\n", &entry).replace("15.0,\n", &rest));
    assert_eq!(text(&backup(&path)), KEPT);
}

#[test]
fn a_second_run_changes_nothing_and_removing_restores_every_byte() {
    for before in [
        KEPT.to_owned(),
        KEPT.replace('\n', "\r\n"),
        format!("\u{feff}{KEPT}"),
        KEPT.replace("  ", "\t"),
        KEPT.trim_end().to_owned(),
        "{\n    \"a\": 1 // last\n}\n".into(),
        "{\n  \"code_lens\": \"on\"\n}\n".into(),
    ] {
        for (editor, file) in [("zed", ZED), ("jetbrains", JETBRAINS)] {
            let (world, path) = world_with(file, &before);

            setup(&world, &format!("{editor} --yes"));
            let added = text(&path);
            assert_contains!(added, command());
            assert_eq!(added.starts_with('\u{feff}'), before.starts_with('\u{feff}'));
            assert_eq!(added.replace("\r\n", "").contains('\n'), !before.contains('\r'));
            assert_contains!(setup(&world, editor).stdout, "already");
            assert_eq!(text(&path), added);

            setup(&world, &format!("{editor} --remove --yes"));
            assert_eq!(text(&path), before);
            assert_eq!(text(&backup(&path)), before, "the first backup is never replaced");
            assert_contains!(setup(&world, &format!("{editor} --remove")).stdout, "nothing");
        }
    }
}

#[test]
fn a_file_with_no_settings_gains_them() {
    let entry =
        json!({"command": serde_json::from_str::<Value>(&command()).unwrap(), "args": ["acp"]});
    for before in ["", " \n", "\u{feff}", "{}", "// Mine", "// Mine\n", r#"{"agent_servers":null}"#]
    {
        let (world, path) = world_with(JETBRAINS, before);
        setup(&world, "jetbrains --yes");
        let after = text(&path);
        assert_eq!(after.contains("// Mine"), before.contains("// Mine"));
        let plain = after.replace('\u{feff}', "").replace("// Mine\n", "");
        let settings: Value = serde_json::from_str(&plain).expect(&after);
        assert_eq!(settings, json!({"agent_servers": {"Cowrite": entry}}));
    }
}

#[test]
fn a_missing_file_is_made_only_by_adding() {
    let world = World::new();
    setup(&world, "zed --remove --yes");
    assert!(!world.home().join(ZED).exists());
    setup(&world, "zed --yes");
    assert_contains!(text(&world.home().join(ZED)), command());
}

#[test]
#[cfg(target_os = "linux")]
fn zed_is_found_by_xdg_and_as_a_flatpak() {
    let (world, path) = world_with(".var/app/dev.zed.Zed/config/zed/settings.json", "{}");
    setup(&world, "zed --yes");
    assert_contains!(text(&path), command());

    let (world, path) = world_with("elsewhere/zed/settings.json", "{}");
    let folder = world.home().join("elsewhere");
    let world = world.with_env("XDG_CONFIG_HOME", folder);
    setup(&world, "zed --yes");
    assert_contains!(text(&path), command());
}

#[test]
fn an_entry_made_by_hand_gets_the_path_and_keeps_the_rest() {
    let before = r#"{"code_lens": "off", "agent_servers": {"cowrite": {"type": "custom",
        "command": "old", /* mine */ "args": ["acp", "--flag"], "env": {"A": "1"}}},
        "lsp": {"cowrite": {"binary": {"path": "old", "arguments": ["lsp"]}}}}"#;
    let (world, path) = world_with(ZED, before);

    let ran = setup(&world, "zed --yes");

    assert_eq!(text(&path), before.replace("\"old\"", &command()));
    assert_contains!(ran.stdout, "turn `code_lens` off");
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone_and_the_snippet_is_printed() {
    for (before, reason) in [
        (&b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        (b"{\"a\": ", "line 1"),
        (b"[]", "does not hold a JSON object"),
        (b"{\"agent_servers\": []}", "`agent_servers` is not an object"),
        (b"\xff\xfe{\0}\0", "not UTF-8"),
    ] {
        let (world, path) = world_with(ZED, before);

        let ran = run(&world, &["setup", "zed", "--yes"], "");

        assert_eq!(ran.status, 2);
        assert_contains!(ran.stderr, reason);
        assert_contains!(ran.stdout, command());
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}

#[test]
fn a_read_only_file_is_left_alone_and_a_private_one_stays_private() {
    let (world, path) = world_with(ZED, KEPT);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();

    let ran = run(&world, &["setup", "zed", "--yes"], "");

    assert_eq!((ran.status, text(&path).as_str(), backup(&path).exists()), (2, KEPT, false));
    assert_contains!(ran.stderr, "read-only");
    assert_contains!(ran.stdout, command());

    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    setup(&world, "zed --yes");
    for file in [backup(&path), path] {
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_symlink_stays_and_its_target_changes() {
    let (world, target) = world_with("dotfiles/acp.json", KEPT);
    let link = world.home().join(JETBRAINS);
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink("../dotfiles/acp.json", &link).unwrap();

    setup(&world, "jetbrains --yes");

    assert!(link.is_symlink());
    assert_contains!(text(&target), command());
    assert_eq!(text(&backup(&link)), KEPT);
}

#[test]
fn a_link_on_the_path_is_written_in_place_of_the_file_behind_it() {
    let (world, path) = world_with(JETBRAINS, "{}");
    let (folder, link) = (world.home(), world.home().join("cowrite"));
    symlink(cowrite_tests::binary(), &link).unwrap();
    let world = world.with_env("PATH", folder);

    setup(&world, "jetbrains --yes");

    assert_contains!(text(&path), json!(link).to_string());
}

#[test]
fn a_file_saved_while_the_question_is_open_is_not_overwritten() {
    let (world, path) = world_with(JETBRAINS, "{}");
    let mut command = world.cowrite();
    command.args(["setup", "jetbrains"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let mut shown = BufReader::new(child.stderr.take().unwrap());
    shown.read_line(&mut String::new()).unwrap();

    fs::write(&path, KEPT).unwrap();
    child.stdin.take().unwrap().write_all(b"y\n").unwrap();

    assert_eq!((child.wait().unwrap().code(), text(&path).as_str()), (Some(2), KEPT));
}

#[test]
fn plain_setup_offers_the_editors_that_it_finds_and_changes_none_unasked() {
    let (world, path) = world_with(JETBRAINS, "{}");
    let url = world.model.base_url();
    world.replace_config(&format!("[providers.lab]\nbase_url = '{url}'\n{}", local(None)));
    world.model.script([Reply::text("OK"), Reply::text("OK")]);

    let unasked = setup(&world, "--model lab/small --yes");
    assert_contains!(unasked.stderr, "`cowrite setup jetbrains` connects JetBrains.");
    assert_eq!(text(&path), "{}");

    let asked = run(&world, &["setup", "--model", "lab/small"], "y\ny\n");
    assert_contains!(asked.stdout, "JetBrains is set up.");
    assert!(!asked.stderr.contains("Zed"), "{}", asked.stderr);
    assert_contains!(text(&path), command());
}

#[test]
fn doctor_tells_how_far_each_editor_is_connected() {
    let (world, path) = world_with(JETBRAINS, "{}");
    world.replace_config(&local(None));
    let doctor = || run(&world, &["doctor"], "").stdout;

    assert_contains!(doctor(), "warning  editors    JetBrains is installed, but not connected.");
    setup(&world, "jetbrains --yes");
    assert_contains!(doctor(), "ok       editors    JetBrains is set up.");
    fs::write(&path, text(&path).replace(&command(), "\"/moved/cowrite\"")).unwrap();
    assert_contains!(doctor(), "another copy or version");
    fs::write(&path, "{").unwrap();
    assert_contains!(doctor(), "warning  editors    Cannot read");
    assert!(!doctor().contains("Zed"));
}
