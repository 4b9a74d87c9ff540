//! The log file, which all of a user's servers and chats share.

use std::fs;

use cowrite_tests::acp::Profile;
use cowrite_tests::lsp::LspClient;
use cowrite_tests::{World, assert_contains};

const FILE_BYTES: usize = 5 << 20;

/// Has a language server warn of a change to `name`, which is not open, and waits until it has.
fn warn_of(server: &mut LspClient<'_>, name: &str) {
    server.edit(name, (0, 0), (0, 0), "x");
    server.lenses(name);
}

#[test]
fn a_quiet_start_makes_no_log() {
    let world = World::new();
    world.editor(Profile::Plain).new_session();
    assert!(!world.cowrite_home().join("logs").exists());
}

#[test]
fn a_full_log_moves_aside_for_every_process_and_the_oldest_goes() {
    let key = "sk-test-0123456789";
    let world = World::new().with_env("OPENAI_API_KEY", key);
    let log = |name: &str| world.cowrite_home().join("logs").join(name);
    let mut servers = [LspClient::start(&world), LspClient::start(&world)];
    for round in 0..5 {
        let filler = "-".repeat(FILE_BYTES);
        let so_far = fs::read_to_string(log("cowrite.log")).unwrap_or_default();
        world.write(log("cowrite.log"), so_far + &filler);
        for server in &mut servers {
            warn_of(server, &format!("round-{round}-{key}.py"));
        }
    }

    let files = ["cowrite.3.log", "cowrite.2.log", "cowrite.1.log", "cowrite.log"];
    for (round, name) in (1..).zip(files) {
        let text = world.read(log(name));
        let lines: Vec<_> = text.trim_end_matches('-').lines().collect();
        assert_eq!(lines.len(), 2, "{name}: {lines:?}");
        for line in lines {
            assert_contains!(line, format!("round-{round}-[redacted key].py"));
        }
    }
    assert!(!log("cowrite.4.log").exists());
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(log("cowrite.log")).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_log_that_cannot_be_written_stops_nothing() {
    let world = World::new();
    world.write(world.cowrite_home().join("logs"), "a file in the folder's place");
    warn_of(&mut LspClient::start(&world), "a.py");
    assert_eq!(world.read(world.cowrite_home().join("logs")), "a file in the folder's place");
}
