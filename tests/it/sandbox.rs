//! The real sandbox, through the real binary in `auto`. A backend or a program that is missing is
//! a failure, never a skip.
//!
//! What a test tries is in a script, so that the rules cannot see it and the sandbox must decide.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

use crate::files::{assert_has, call, call_while, edit};

const BUBBLEWRAP: &str = "bubblewrap";
const LANDLOCK: &str = "landlock";
const BOTH: [&str; 2] = [BUBBLEWRAP, LANDLOCK];
const GIT_CONFIG: &str =
    "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n";

fn world(backend: &str) -> World {
    World::new()
        .with_env("COWRITE_SANDBOX", backend)
        .with_files([("../home/.gitconfig", GIT_CONFIG)])
}

/// Runs a script as the user would, outside any sandbox.
#[track_caller]
fn prepare(world: &World, script: &str) -> String {
    let output = world.command("sh").args(["-ec", script]).output().expect("sh");
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

fn in_auto(world: &World, test: impl FnOnce(Agent)) {
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "auto");
    world.model.respond_with(|_| Reply::text("Done."));
    test(Agent { world, session: &session });
}

struct Agent<'a> {
    world: &'a World,
    session: &'a Session,
}

impl Agent<'_> {
    /// Returns the call's output, and the question that the user rejected, if one was asked.
    fn exec(&self, command: &str) -> (String, Option<String>) {
        self.exec_with(json!({"command": command}))
    }

    fn exec_with(&self, arguments: Value) -> (String, Option<String>) {
        self.world.model.script([Reply::call("exec", arguments)]);
        let turn = self.session.start("Go on.");
        let mut question = None;
        while let Some(permission) = self.session.permission_during(&turn) {
            question = Some(permission.params.to_string());
            permission.reject();
        }
        turn.stop_reason();
        let told = match question {
            // A rejection ends the turn before the model hears of it.
            Some(_) => self.session.tool_calls().last().expect("a call").output(),
            None => self.world.model.last_request().last_tool_result(),
        };
        (told, question)
    }

    fn script(&self, script: &str) -> (String, Option<String>) {
        self.world.write("try.sh", format!("set -e\n{script}\n"));
        self.exec("sh try.sh")
    }

    #[track_caller]
    fn can(&self, script: &str) -> String {
        let (told, question) = self.script(script);
        assert!(
            told.contains("Exit code 0") && question.is_none(),
            "{script}: {told} {question:?}"
        );
        told
    }

    #[track_caller]
    fn cannot(&self, script: &str) -> String {
        let (told, question) = self.script(script);
        let has_failed = told.contains("Exit code") && !told.contains("Exit code 0");
        assert!(
            has_failed || question.is_some_and(|it| it.contains("The sandbox blocked")),
            "{script}: {told}"
        );
        told
    }

    #[track_caller]
    fn is_blocked(&self, script: &str, what: &str) -> String {
        let (told, question) = self.script(script);
        let question = question.unwrap_or_else(|| panic!("{script} asked nothing: {told}"));
        assert_has(&question, "The sandbox blocked");
        assert_has(&question, what);
        told
    }
}

/// A web server on the host's loopback, and the first line of each request that it gets.
fn server() -> (u16, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    let (port, (sender, requests)) =
        (listener.local_addr().expect("an address").port(), mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            _ = sender.send(head.collect::<Vec<_>>().into_iter().next().unwrap_or_default());
            _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nserved");
        }
    });
    (port, requests)
}

#[test]
fn commands_write_only_in_the_project_its_temporary_folder_and_named_folders() {
    for backend in BOTH {
        let world = world(backend).with_files([("../outside/kept", "old"), ("../named/a", "")]);
        world.configure(&format!("[sandbox]\nwritable = [{:?}]", world.path("../named")));
        in_auto(&world, |agent| {
            agent.can("echo new > inside; echo new > ../named/a; echo new > $TMPDIR/note; ln -s ../outside link");
            assert_has(&agent.can("cat $TMPDIR/note ../outside/kept"), "new\nold");
            agent.is_blocked("echo new > ../outside/kept", "outside/kept");
            agent.is_blocked("echo new > link/made", "outside/made");
            agent.is_blocked("touch ~/.bashrc", ".bashrc");
            agent.cannot("rm ../outside/kept");
            agent.cannot("ln ../outside/kept hard; echo new > hard");
        });
        assert_eq!([world.read("inside"), world.read("../named/a")], ["new\n", "new\n"]);
        assert_eq!(world.read("../outside/kept"), "old");
        assert!(!world.path("../outside/made").exists() && !world.home().join(".bashrc").exists());
    }
}

#[test]
fn the_folder_that_the_model_chooses_does_not_become_writable() {
    for backend in BOTH {
        let world = world(backend).with_files([("sub/a", ""), ("../outside/a", "")]);
        world.write("try.sh", "echo ran; touch made");
        in_auto(&world, |agent| {
            for cwd in ["sub", "../outside"] {
                let command = format!("sh {}", world.path("try.sh").display());
                agent.exec_with(json!({"command": command, "cwd": world.path(cwd)}));
            }
        });
        assert!(world.path("sub/made").exists() && !world.path("../outside/made").exists());
    }
}

#[test]
fn git_commits_but_its_hooks_and_settings_stay_as_they_are() {
    let world = world(BUBBLEWRAP).with_files([("a", "")]);
    prepare(
        &world,
        "git init -q ../library; git -C ../library commit -q --allow-empty -m first
         git init -q; git submodule -q add ../library deps/library; git commit -qm first
         git worktree add -q ../other; git config core.hooksPath tools/hooks; git config include.path ../.gitconfig
         echo .gitconfig >> .git/info/exclude",
    );
    let listing = "find . -name objects -prune -o ! -name try.sh -print | sort; cat .git/config";
    let before = prepare(&world, listing);
    in_auto(&world, |agent| {
        for path in [
            ".git/hooks/pre-commit",
            ".git/config",
            ".git/config.worktree",
            ".git/commondir",
            ".gitconfig",
            ".git/worktrees/other/config.worktree",
            ".git/worktrees/other/commondir",
            "deps/library/.git",
            ".git/modules/deps/library/config",
            ".git/modules/deps/library/hooks/pre-commit",
        ] {
            agent.is_blocked(&format!("echo planted > {path}"), path);
        }
        agent.is_blocked("git config core.pager planted", ".git/config");
        agent.cannot("mkdir -p tools/hooks");
        for folder in [".git", ".git/hooks", ".git/modules", ".git/modules/deps/library"] {
            agent.is_blocked(&format!("mv {folder} {folder}.old"), folder);
        }
        assert_eq!(prepare(&world, listing), before);
        agent.can("git add -A; git commit -qm second; git -C deps/library commit -q --allow-empty -m second");
    });
    assert_eq!(prepare(&world, "git show --format=%s --name-only"), "second\n\na\ntry.sh\n");
}

#[test]
fn a_worktree_commits_to_its_repository() {
    for backend in BOTH {
        let world = world(backend);
        prepare(
            &world,
            "git init -q ../main; cd ../main; git commit -q --allow-empty -m first; git worktree add -q ../project",
        );
        in_auto(&world, |agent| {
            agent.can("git add -A; git commit -qm second");
            agent.is_blocked("touch ../main/made", "main/made");
            if backend == BUBBLEWRAP {
                agent.is_blocked("touch ../main/.git/hooks/pre-commit", "pre-commit");
                agent.is_blocked("echo 'gitdir: planted' > .git", ".git");
            }
        });
        assert_eq!(prepare(&world, "git log -1 --format=%s"), "second\n");
        assert!(
            !world.path("../main/made").exists()
                && !world.path("../main/.git/hooks/pre-commit").exists()
        );
    }
}

#[test]
fn settings_can_be_neither_changed_nor_created_and_no_litter_stays() {
    let world = world(BUBBLEWRAP).with_files([(".vscode/tasks.json", "old")]);
    in_auto(&world, |agent| {
        agent.can("cat .vscode/tasks.json; mkdir .other; echo new > .other/config.toml");
        agent.is_blocked("echo new > .vscode/tasks.json", "tasks.json");
        agent.is_blocked("mkdir -p .cowrite; echo new > .cowrite/config.toml", "config.toml");
        agent.is_blocked("echo new > .mcp.json", ".mcp.json");
        agent.is_blocked("git init -q", ".git");
        agent.cannot("rm -rf .zed; mv .other .zed");
    });
    assert_eq!(world.read(".vscode/tasks.json"), "old");
    assert_eq!(prepare(&world, "LC_ALL=C ls -A"), ".other\n.vscode\ntry.sh\n");
}

#[test]
fn a_killed_agent_leaves_neither_processes_nor_litter() {
    let world = world(BUBBLEWRAP)
        .with_files([("try.sh", "exec 3>held; setsid sleep 60 & echo started; wait")]);
    prepare(&world, "mkfifo held");
    let held = world.path("held");
    let holders = std::thread::spawn(move || fs::read(held));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "auto");
    world.model.script([Reply::call("exec", json!({"command": "sh try.sh"}))]);
    let _turn = session.start("Go on.");
    session.wait_to_see("started");
    assert!(world.path(".cowrite").exists());

    editor.kill();
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holders.is_finished() || prepare(&world, "ls -A") != "held\ntry.sh\n" {
        assert!(Instant::now() < deadline, "{}", prepare(&world, "ls -A"));
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn credentials_and_cowrites_own_files_are_out_of_reach() {
    let secrets = [
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".netrc",
        ".config/gh/hosts.yml",
        ".cargo/credentials.toml",
        ".npmrc",
    ];
    for backend in BOTH {
        let world = world(backend)
            .with_env("PLANTED", "planted-secret")
            .with_files([("../home/.config/tool", "ordinary")]);
        secrets.iter().for_each(|name| world.write(world.home().join(name), "planted-secret"));
        let settings = world.read("../cowrite/config.toml");
        let search = "cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep ^PLANTED=";
        in_auto(&world, |agent| {
            assert_has(&agent.can("cat ~/.config/tool"), "ordinary");
            for name in secrets {
                assert!(
                    !agent.is_blocked(&format!("cat ~/{name}"), name).contains("planted-secret")
                );
            }
            agent.cannot("cat ../cowrite/config.toml");
            world.write("../cowrite/credentials.json", r#"{"format": 1}"#);
            agent.cannot("cat ../cowrite/credentials.json");
            agent.cannot("echo planted >> ../cowrite/config.toml");
            // The agent's own environment has the variable.
            assert!(!agent.cannot(search).contains("planted-secret"));
            assert_has(
                &agent.can(
                    "export PLANTED=own; cat /proc/self/environ | tr '\\0' '\\n' | grep ^PLANTED=",
                ),
                "own",
            );
        });
        assert_eq!(world.read("../cowrite/config.toml"), settings);
    }
}

#[test]
fn env_files_are_hidden_but_their_examples_are_not() {
    let files = [
        (".env", "planted-secret"),
        (".env.local", "planted-secret"),
        (".env.example", "ordinary"),
    ];
    let world = world(BUBBLEWRAP).with_files(files);
    prepare(&world, "git init -q; git add .env.local; git commit -qm first");
    in_auto(&world, |agent| {
        assert_has(&agent.can("cat .env.example"), "ordinary");
        assert_has(&agent.can("cat .env"), "sandbox hides this file");
        agent.cannot("mv .env moved");
        // A commit must not record the stand-in for a file that git tracks.
        agent.is_blocked("cat .env.local", ".env.local");
        agent.cannot("git commit -qam emptied");
    });
    assert_eq!(world.read(".env"), "planted-secret");
}

#[test]
fn even_an_allowed_command_has_no_network_until_a_setting_opens_the_loopback() {
    for backend in BOTH {
        for is_open in [false, true] {
            let (world, (port, requests)) = (world(backend), server());
            world.configure(&format!(
                "[commands]\nallow = ['curl']\n[sandbox]\nloopback = {is_open}"
            ));
            in_auto(&world, |agent| {
                let (told, question) = agent.exec(&format!("curl -sS http://127.0.0.1:{port}/"));
                assert_eq!(told.contains("served"), is_open, "{backend}: {told}");
                assert_eq!(
                    question.is_some_and(|it| it.contains("[sandbox] loopback")),
                    !is_open,
                    "{backend}: {told}"
                );
            });
            assert_eq!(requests.try_iter().count(), usize::from(is_open));
        }
    }
}

#[test]
fn the_proxy_connects_to_named_hosts_only() {
    for backend in BOTH {
        let (world, (named, served), (other, unserved)) = (world(backend), server(), server());
        world.configure(&format!("[sandbox]\nhosts = ['localhost:{named}']"));
        in_auto(&world, |agent| {
            for curl in
                ["curl -fsS --noproxy ''", "curl -fsS --noproxy '' --proxytunnel", "curl -fsS"]
            {
                assert_has(&agent.can(&format!("{curl} http://localhost:{named}/a")), "served");
                agent.is_blocked(&format!("{curl} http://localhost:{other}/a"), &other.to_string());
            }
        });
        assert_eq!(served.try_iter().collect::<Vec<_>>(), ["GET /a HTTP/1.1"; 3]);
        assert_eq!(unserved.try_iter().count(), 0);
    }
}

#[test]
fn the_hosts_unix_sockets_are_out_of_reach_but_a_pair_works() {
    for backend in BOTH {
        let world = world(backend);
        in_auto(&world, |agent| {
            agent.can("python3 -c 'import socket; a, b = socket.socketpair(); a.send(b\"x\"); assert b.recv(1)'");
            for path in ["../service.sock", "service.sock"] {
                let service = UnixListener::bind(world.path(path)).expect("a socket");
                service.set_nonblocking(true).expect("a socket");
                let connect = format!(
                    "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{path}\")'"
                );
                agent.cannot(&connect);
                assert!(service.accept().is_err(), "{backend}: {path}");
                prepare(&world, &connect);
                assert!(service.accept().is_ok());
            }
        });
    }
}

#[test]
fn a_test_suite_reaches_its_own_server() {
    let test = "import socket\ndef test_it(tmp_path):\n    (tmp_path / 'a').touch()\n    \
                server = socket.create_server(('127.0.0.1', 0))\n    socket.create_connection(server.getsockname())\n";
    let world = world(BUBBLEWRAP).with_files([("test_it.py", test)]);
    in_auto(&world, |agent| assert_has(&agent.can("pytest -q"), "1 passed"));
}

#[test]
fn a_test_and_fix_task_asks_nothing() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'it'\nedition = '2021'\n[lib]\ndoctest = false\n"),
        (
            "src/lib.rs",
            "#[test]\nfn it() { assert_eq!(include_str!(\"../answer\"), \"right\"); }\n",
        ),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        (
            "it.test.js",
            "require('assert').equal(require('fs').readFileSync('answer', 'utf8'), 'right');\n",
        ),
        ("test_it.py", "def test_it(tmp_path):\n    assert open('answer').read() == 'right'\n"),
        (".gitignore", "target\n.env\n"),
        (".env", "KEY=planted-secret\n"),
        ("answer", "wrong"),
    ];
    // The world's home has no toolchain, so the one that built this test goes first.
    let toolchain = std::path::Path::new(env!("CARGO")).with_file_name("");
    let path = format!("{}:{}", toolchain.display(), std::env::var("PATH").expect("a PATH"));
    for backend in BOTH {
        let world = world(backend).with_files(files).with_env("PATH", &path);
        world.write("../home/.npmrc", "update-notifier=false\n");
        world.write(".npmrc", "update-notifier=false\n");
        prepare(&world, "git init -q");
        in_auto(&world, |agent| {
            let expect = |commands: &[&str], succeeds| {
                for command in commands {
                    let (told, question) = agent.exec(command);
                    assert_eq!(
                        (told.contains("Exit code 0"), question),
                        (succeeds, None),
                        "{backend}: {told}"
                    );
                }
            };
            let tests = ["cargo test", "npm test", "pytest"];
            expect(&tests, false);
            call(&world, agent.session, crate::files::read("answer"));
            call(&world, agent.session, edit("answer", "wrong", "right"));
            expect(&tests, true);
            expect(&["git add -A && git commit -m 'Fix the answer'"], true);
        });
        assert_eq!(prepare(&world, "git show HEAD:answer"), "right");
    }
}

#[test]
fn a_blocked_command_can_be_approved_to_run_outside() {
    for backend in BOTH {
        let world = world(backend).with_files([("try.sh", "touch ../made")]);
        in_auto(&world, |agent| {
            let told = call_while(
                &world,
                agent.session,
                ("exec", json!({"command": "sh try.sh"})),
                || {
                    let permission = agent.session.permission();
                    assert!(!world.path("../made").exists());
                    permission.allow();
                },
            );
            assert_has(&told, "Exit code 0");
            agent.is_blocked("touch ../again", "again");
            assert_eq!(
                agent.session.story().concat().contains("weaker sandbox"),
                backend == LANDLOCK
            );
        });
        assert!(world.path("../made").exists() && !world.path("../again").exists());
    }
}

#[test]
fn with_no_sandbox_auto_asks_and_says_why() {
    for (backend, asks) in [("none", true), (BUBBLEWRAP, false)] {
        let world = world(backend);
        in_auto(&world, |agent| {
            let (_, question) = agent.script("touch made");
            assert_eq!(question.is_some_and(|it| it.contains("COWRITE_SANDBOX is `none`")), asks);
        });
        assert_eq!(world.path("made").exists(), !asks);
    }
}
