//! `exec`: what runs unasked, what the command gets, and that nothing outlives it.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, memory};
use serde_json::{Value, json};

use crate::files::{assert_has, call, call_while, read};

pub(crate) fn exec(command: &str) -> (&'static str, Value) {
    ("exec", json!({"command": command}))
}

/// Leaves three children that ignore polite signals and hold the FIFO `held` open: a plain one, and
/// on Linux one in a session of its own and one that is also an orphan.
pub(crate) fn stubborn(world: &World, then: &str) -> String {
    let detached = "setsid sleep 60 & (setsid sh -c 'sleep 60 &' &); sh -c 'true &';";
    let detached = if cfg!(target_os = "linux") { detached } else { "" };
    let script = format!("trap '' TERM HUP INT; exec 3>held; sleep 60 & {detached} echo started");
    world.write("stubborn.sh", format!("{script}; {then}"));
    "bash stubborn.sh".into()
}

/// Makes that FIFO. The function returned waits until its last holder has died.
pub(crate) fn watch_children(world: &World) -> impl FnOnce() + use<> {
    assert!(world.command("mkfifo").arg("held").status().expect("mkfifo").success());
    let (path, (sender, closed)) = (world.path("held"), mpsc::channel());
    std::thread::spawn(move || {
        let _ = sender.send(File::open(path).and_then(|mut fifo| fifo.read_to_end(&mut vec![])));
    });
    move || {
        closed.recv_timeout(Duration::from_secs(20)).expect("no orphans").expect("a FIFO");
    }
}

fn write_program(world: &World, path: &Path, script: &str) {
    world.write(path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(world.path(path), Permissions::from_mode(0o755)).expect("a file");
}

/// The path that ends the note on where a long output is.
fn kept_path(result: &str) -> &str {
    let note = result.lines().rfind(|line| line.starts_with("[The ")).expect("a note");
    note.rsplit_once(" in ").expect("a path").1.trim_end_matches(']')
}

#[test]
fn rules_decide_what_runs_asks_and_is_refused() {
    let world = World::new().with_files([("a", "text\n")]);
    world.configure("[commands]\nallow = ['touch']\nask = ['touch b']\ndeny = ['rm']");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_eq!(call(&world, &session, exec("cat a | head -1")), "text\n[Exit code 0.]");
    call(&world, &session, exec("touch allowed"));
    assert_has(&call(&world, &session, exec("touch denied && env rm a")), "Refused");
    for command in ["touch b", "cat a > c", "touch $(echo d)", "touch allowed; mkdir e"] {
        call_while(&world, &session, exec(command), || session.permission().allow());
    }
    for name in ["a", "allowed", "b", "c", "d", "e"] {
        assert!(world.path(name).exists(), "{name}");
    }
    assert!(!world.path("denied").exists());
}

#[test]
fn quoting_reaches_bash_as_written_and_both_streams_come_back() {
    let world = World::new().with_files([("a folder/a", "")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let command = r#"x='a  b' && printf '%s|' "$x" '$x' "q\"q" é *; echo oops >&2; exit 3"#;
    let result = call(&world, &session, ("exec", json!({"command": command, "cwd": "a folder"})));
    assert_has(&result, "a  b|$x|q\"q|é|a|oops\n[Exit code 3.]");
    let astray = call(&world, &session, ("exec", json!({"command": "ls", "cwd": "missing"})));
    assert_has(&astray, "missing is not a folder");
}

#[test]
fn a_command_gets_toolchain_and_chosen_variables_but_no_state_or_secret() {
    let world = World::new()
        .with_env("ANTHROPIC_API_KEY", "planted-1")
        .with_env("OWN_KEY", "planted-2")
        .with_env("CARGO_COPY", "Bearer planted-2")
        .with_env("CARGO_REGISTRY_TOKEN", "planted-3")
        .with_env("UNHEARD_OF", "planted-4")
        .with_env("PAGER", "less")
        .with_env("RUSTFLAGS", "ordinary")
        .with_env("APP_TOKEN", "chosen")
        .with_files([(".cowrite/config.toml", "[commands]\nenv = ['UNHEARD_OF']")]);
    let providers = world.model.config_toml_with_key("OWN_KEY", "planted-2");
    world.replace_config(&format!("{providers}\n[commands]\nenv = ['APP_*', 'OWN_KEY']"));
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, exec("export LEFT=planted-5"));
    let environment = call(&world, &session, exec("env; env > dump"));
    for wanted in ["RUSTFLAGS=ordinary", "APP_TOKEN=chosen", "\nPAGER=cat"] {
        assert_has(&environment, wanted);
    }
    assert!(!world.read("dump").contains("planted"), "{environment}");
}

#[test]
fn a_command_holds_neither_protocol_stream_nor_a_terminal() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    // The kit fails the test on any line of the agent's stdout that is not a frame.
    let noisy = r#"cat; printf '{"id":1}\r\342\200\250\377\n' | tee /dev/stdout /dev/stderr"#;
    let line = "{\"id\":1}\r\u{2028}\u{fffd}\n";
    assert_eq!(call(&world, &session, exec(noisy)), line.repeat(3) + "[Exit code 0.]");
    let prompt = call(&world, &session, exec("read -r password </dev/tty"));
    assert!(prompt.contains("/dev/tty") && prompt.ends_with("[Exit code 1.]"), "{prompt}");
}

#[test]
fn a_command_that_kills_its_own_group_is_reported_and_leaves_nothing() {
    let world = World::new();
    let children_died = watch_children(&world);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let result = call(&world, &editor.new_session(), exec(&stubborn(&world, "kill -KILL 0")));
    assert_eq!(result, "started\n[Ended by signal: 9 (SIGKILL).]");
    children_died();
}

#[test]
fn commands_get_the_login_path_whatever_the_start_up_files_do() {
    let hang = "case $- in *i*) sleep 60;; esac";
    for trouble in ["echo cowrite; set -x; read -r answer; sleep 60 &", hang] {
        let world = World::new();
        let (login, inherited) = (world.home().join("bin"), world.path("../inherited"));
        write_program(&world, &login.join("from-login"), "echo one");
        write_program(&world, &inherited.join("from-editor"), "echo two");
        let profile = format!("echo $- >> ~/asked\n{trouble}\nPATH=~/bin:/usr/bin:/bin");
        world.write(world.home().join(".bash_profile"), profile);
        let path = format!("/usr/bin:/bin:{}", inherited.display());
        let world = world.with_env("SHELL", "/bin/bash").with_env("PATH", path);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let (session, asked) = (editor.new_session(), world.home().join("asked"));
        call(&world, &session, ("list_dir", json!({"path": "."})));
        assert!(!asked.exists(), "the shell ran before a command needed it");

        for session in [session, editor.new_session()] {
            let result = call(&world, &session, exec("from-login && from-editor"));
            assert_eq!(result, "one\ntwo\n[Exit code 0.]");
        }
        assert_eq!(world.read(&asked).lines().count(), if trouble == hang { 2 } else { 1 });
    }
}

#[test]
fn the_whole_of_a_long_output_can_be_read_and_searched_unasked_and_holds_no_key() {
    let key = "sk-planted-12345";
    let world = World::new().with_env("OWN_KEY", key);
    world.replace_config(&world.model.config_toml_with_key("OWN_KEY", key));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let long = exec(r"seq 20000; printf 'sk-plan\033[31m'; printf 'ted-12345\0\n'; seq 20000");
    let result = call_while(&world, &session, long, || session.permission().allow());
    assert!(result.starts_with("1\n2\n") && result.contains("\n20000\n[The whole"), "{result}");
    assert!(result.len() < 21_000 && !result.contains("\n12345\n"));

    let path = kept_path(&result);
    let numbers: String = (1..=20_000).map(|number| format!("{number}\n")).collect();
    assert!(world.read(path) == format!("{numbers}[redacted key]␀\n{numbers}"));
    let window = ("read_file", json!({"path": path, "offset": 12345, "limit": 1}));
    assert_has(&call(&world, &session, window), "12345\t12345\n");
    let search = ("grep", json!({"pattern": "redacted", "path": path}));
    assert_has(&call(&world, &session, search), ":20001:[redacted key]");
}

#[test]
fn a_gigabyte_keeps_both_ends_in_flat_memory_and_bounded_disk() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let flood = "echo first; yes $(printf %0999d 0) | head -c 1000000000; echo last";
    let result = call(&world, &session, ("exec", json!({"command": flood, "timeout_s": 600})));
    assert!(result.starts_with("first\n") && result.ends_with("[Exit code 0.]"));
    assert_has(&result, "\nlast\n[The output was too long to keep whole.");
    assert!(result.len() < 21_000);
    assert!(memory::peak_mib(editor.pid()).is_none_or(|peak| peak < 100.0));

    let folder = kept_path(&result);
    let parts = fs::read_dir(folder).expect("a folder").flatten();
    let bytes: u64 = parts.map(|part| part.metadata().expect("a file").len()).sum();
    assert!((56 << 20..=73 << 20).contains(&bytes), "{bytes}");
    assert_has(&call(&world, &session, read(&format!("{folder}/1.log"))), "1\tfirst\n");
}

#[test]
fn an_endless_flood_can_be_cancelled() {
    let world = World::new();
    let children_died = watch_children(&world);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    world.model.script([Reply::call("exec", json!({"command": stubborn(&world, "yes flood")}))]);
    let turn = session.start("Go on.");
    session.wait_to_see("flood");
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    children_died();
}

#[test]
fn children_end_with_the_command_or_its_timeout() {
    for (ending, timeout, expected) in [("true", 60, "Exit code 0"), ("wait", 2, "Timed out")] {
        let world = World::new();
        let children_died = watch_children(&world);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let arguments = json!({"command": stubborn(&world, ending), "timeout_s": timeout});
        let result = call(&world, &editor.new_session(), ("exec", arguments));
        assert_has(&result, &format!("started\n[{expected}"));
        children_died();
    }
}

#[test]
fn children_end_on_cancel_on_eof_and_when_the_agent_is_killed() {
    for ending in ["cancel", "eof", "kill"] {
        let world = World::new();
        let children_died = watch_children(&world);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let session = editor.new_session();
        world.model.script([Reply::call("exec", json!({"command": stubborn(&world, "wait")}))]);
        let turn = session.start("Go on.");
        session.wait_to_see("started");
        match ending {
            "cancel" => {
                session.cancel();
                assert_eq!(turn.stop_reason(), "cancelled");
                assert_has(&call(&world, &session, exec("echo again")), "again");
            }
            "eof" => assert!(editor.quit().success()),
            _ => editor.kill(),
        }
        children_died();
    }
}
