use std::fs;
use std::path::PathBuf;

use super::*;

const TABLE: &str = include_str!("verdicts.txt");

/// A project with a secret, a link that leads out, and a repository that names a program.
struct Project {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        let root = folder.path().canonicalize().expect("a path").join("project");
        let project = Self { _folder: folder, root };
        let files = "README.md .env .env.example src/main.rs src/lib.rs sub/a ../outside.txt \
            ../other/a .git/HEAD hooked/.git/HEAD";
        files.split(' ').for_each(|file| project.write(file, ""));
        project.write("hooked/.git/config", "[core]\n\tfsmonitor = ./watch\n");
        #[cfg(unix)]
        std::os::unix::fs::symlink("../../other", project.root.join("sub/away")).expect("a link");
        project
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().expect("a parent")).expect("folders");
        fs::write(path, text).expect("a file");
    }

    fn judge(&self, line: &CommandLine) -> String {
        let list = |rules: &str| rules.split(',').map(String::from).collect();
        let rules = Rules {
            allow: list("cargo test,git stash,git commit,git push origin,rm -r docs,"),
            ask: list("cargo test --release"),
            deny: list("git fetch,tar -xf"),
        };
        let access = |path: &str| {
            let real = Path::new(path).ancestors().find_map(|path| path.canonicalize().ok());
            match real.as_ref().and_then(|real| real.strip_prefix(&self.root).ok()) {
                _ if path.ends_with(".env") => Access::Secret,
                Some(inside) if inside.starts_with(".git") => Access::Readable,
                Some(_) => Access::Writable,
                None => Access::Outside,
            }
        };
        let (kind, always) = match judge(line, &rules, &self.root, &access) {
            Verdict::ReadOnly => ("read-only", vec![]),
            Verdict::Allowed => ("allowed", vec![]),
            Verdict::Unlisted { always } => ("unlisted", always),
            Verdict::Risky { always, .. } => ("risky", always),
            Verdict::Ask { .. } => ("ask", vec![]),
            Verdict::Denied { .. } => ("denied", vec![]),
        };
        if always.is_empty() { kind.into() } else { format!("{kind}: {}", always.join(", ")) }
    }

    fn bash(&self, text: &str) -> String {
        self.judge(&CommandLine::bash(text))
    }
}

fn table() -> Vec<(&'static str, String)> {
    let (mut verdict, mut rows) = ("", Vec::new());
    for line in TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix("== ") {
            Some(heading) => verdict = heading,
            None => rows.push((verdict, line.replace('⏎', "\n"))),
        }
    }
    rows
}

#[test]
#[cfg(unix)]
fn every_line_of_the_table_gets_its_verdict() {
    let (project, table) = (Project::new(), table());
    let wrong = table.iter().filter_map(|(expected, line)| {
        let actual = project.bash(line);
        (actual != *expected).then(|| format!("{line:?} is {actual}, not {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(table.len() >= 150 && wrong.is_empty(), "{wrong}");
}

#[test]
fn git_is_read_only_until_its_repository_names_a_program() {
    for (file, text, verdict) in [
        ("config", "[branch \"clean\"]\nremote = origin\n[core]\nfsmonitor = true", "read-only"),
        ("config", "[core]\nhooksPath = .husky/_", "read-only"),
        ("config", "[core] fsMonitor = ./x", "unlisted"),
        ("config", "[diff \"a\"]\ntextconv = x", "unlisted"),
        ("config", "[include]\npath = ../x", "unlisted"),
        ("hooks/post-index-change", "", "unlisted"),
        ("modules/a/b/config", "[core]\nworktree = ../../a", "read-only"),
        ("modules/a/b/config", "[filter \"a\"]\nclean = x", "unlisted"),
    ] {
        let project = Project::new();
        project.write(&format!(".git/{file}"), text);
        assert_eq!(project.bash("git status"), verdict, "{file}: {text}");
    }
}

#[test]
fn git_diff_is_read_only_once_the_secret_is_ignored() {
    let project = Project::new();
    assert_eq!(project.bash("git diff"), "unlisted");
    project.write(".gitignore", ".env\n");
    assert_eq!(project.bash("git diff"), "read-only");
}

#[test]
fn only_plain_words_pass_in_powershell() {
    let project = Project::new();
    for (line, verdict) in [
        ("git status", "read-only"),
        ("cargo test -p x", "allowed"),
        ("cat env:PATH", "unlisted"),
        ("Remove-Item -Recurse src", "risky"),
        ("cargo test; ls", "ask"),
        ("cargo test 'a'", "ask"),
        ("cargo test @x", "ask"),
        ("cmd /c dir", "ask"),
        ("ls; C:\\bin\\Git.exe fetch", "denied"),
    ] {
        assert_eq!(project.judge(&CommandLine::powershell(line)), verdict, "{line}");
    }
}

#[test]
fn a_line_past_a_limit_asks_and_deny_still_applies() {
    let project = Project::new();
    let pieces = ["( ", "$(", "${a:-", "$((", "eval ", "nice ", "ls;", "f() ", "if ", "\r"];
    for (piece, count) in pieces.into_iter().map(|piece| (piece, 3000)).chain([("a", 300_000)]) {
        let line = piece.repeat(count);
        assert_eq!(project.bash(&format!("{line} ls")), "ask", "{piece}");
        assert_eq!(project.bash(&format!("{line}\ngit fetch")), "denied", "{piece}");
    }
}

#[test]
fn no_splice_of_lines_panics_or_hides_a_denied_command() {
    let (project, table) = (Project::new(), table());
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..5000 {
        let mut text = String::new();
        for _ in 0..random.usize(1..5) {
            let line: Vec<char> = table[random.usize(..table.len())].1.chars().collect();
            let start = if random.bool() { 0 } else { random.usize(..line.len()) };
            text.extend(&line[start..random.usize(start..=line.len())]);
            text.extend(random.choice(" \n;|&(){}<>$`'\"\\*é".chars().collect::<Vec<_>>()));
        }
        // Absolute paths would make the verdict depend on this machine's files.
        let text = text.replace('/', "");
        project.judge(&CommandLine::powershell(&text));
        project.bash(&text);
        assert_eq!(project.bash(&format!("git fetch\n{text}")), "denied", "{text:?}");
    }
}
