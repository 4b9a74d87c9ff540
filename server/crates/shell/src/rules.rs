//! The verdict on a command line: `deny` beats `ask`, which beats `allow` and the known commands.
//!
//! Rules match whole words. `allow` is read narrowly, as the exact first words of a command in a
//! plain line. `deny` and `ask` are read widely, since a needless question costs little.

use crate::CommandLine;
use crate::read_only::is_read_only;

/// Programs that run the command in their arguments.
const WRAPPERS: &[&str] = &[
    "builtin", "command", "doas", "env", "exec", "find", "nice", "nohup", "setsid", "stdbuf",
    "sudo", "time", "timeout", "watch", "xargs",
];
/// Programs that run an argument as a script.
const SHELLS: &[&str] = &["bash", "dash", "eval", "ksh", "sh", "zsh"];
const MAX_SCRIPT_DEPTH: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every command in the line is known to only read, and only inside the project.
    ReadOnly,
    /// Every command is read-only or matches an `allow` rule.
    Allowed,
    /// Understood and not alarming. `always` has the narrow `allow` rules that would cover the
    /// line, or is empty if none safely can.
    Unlisted {
        always: Vec<String>,
    },
    /// Asks even inside the sandbox.
    Risky {
        why: String,
        always: Vec<String>,
    },
    /// An `ask` rule matches, or the line is not understood.
    Ask {
        why: String,
    },
    Denied {
        rule: String,
    },
}

/// What a command may do to a path without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Writable,
    /// Includes protected settings.
    Readable,
    Secret,
    Outside,
}

/// `access` takes an argument as a path from the command's folder.
pub fn judge(line: &CommandLine, rules: &Rules, access: &dyn Fn(&str) -> Access) -> Verdict {
    let is_inside = &|path: &str| matches!(access(path), Access::Writable | Access::Readable);
    let reachable = reachable_commands(line, MAX_SCRIPT_DEPTH);
    let restricts = |rule: &String| {
        let rule = rule_words(rule);
        reachable.iter().any(|command| matches_widely(&rule, command))
    };
    if let Some(rule) = rules.deny.iter().find(|rule| restricts(rule)) {
        return Verdict::Denied { rule: rule.clone() };
    }
    if let Some(rule) = rules.ask.iter().find(|rule| restricts(rule)) {
        return Verdict::Ask { why: format!("Your rule `ask = \"{rule}\"` matches.") };
    }
    if !line.is_plain || line.commands.is_empty() {
        return Verdict::Unlisted { always: Vec::new() };
    }
    let mut verdict = Verdict::ReadOnly;
    for command in line.commands.iter().filter(|command| !is_read_only(command, is_inside)) {
        let mut allowed = rules.allow.iter().map(|rule| rule_words(rule));
        if !allowed.any(|rule| !rule.is_empty() && command.starts_with(&rule)) {
            return Verdict::Unlisted { always: Vec::new() };
        }
        verdict = Verdict::Allowed;
    }
    verdict
}

/// A rule is quoted like the command that it stands for.
fn rule_words(rule: &str) -> Vec<String> {
    let parsed = CommandLine::parse(rule);
    match &parsed.commands[..] {
        [words] if parsed.is_plain => words.clone(),
        _ => rule.split_whitespace().map(String::from).collect(),
    }
}

/// The line's commands, and those that wrappers and shells in it might run.
fn reachable_commands(line: &CommandLine, depth: usize) -> Vec<Vec<String>> {
    /// How far into a wrapper's arguments its command may start.
    const MAX_WRAPPER_WORDS: usize = 32;
    let mut reachable = Vec::new();
    for command in &line.commands {
        let is_wrapper = command.first().is_some_and(|word| WRAPPERS.contains(&program(word)));
        let starts = if is_wrapper { MAX_WRAPPER_WORDS } else { 1 };
        let tails = || (0..command.len().min(starts)).map(|start| &command[start..]);
        reachable.extend(tails().map(<[String]>::to_vec));
        if let Some(shell) = tails().find(|tail| SHELLS.contains(&program(&tail[0])))
            && depth > 0
        {
            let script = shell[1..].iter().skip_while(|word| word.starts_with('-'));
            let script = script.map(String::as_str).collect::<Vec<_>>().join(" ");
            reachable.extend(reachable_commands(&CommandLine::parse(&script), depth - 1));
        }
    }
    reachable
}

/// Matches the program by its file name, the rule's flags anywhere, and its other words in order
/// with only options between them: `git push --force` matches `git -C x push origin --force`.
fn matches_widely(rule: &[String], command: &[String]) -> bool {
    let ([wanted, rule @ ..], [name, arguments @ ..]) = (rule, command) else { return false };
    let mut remaining = arguments.iter();
    program(wanted) == program(name)
        && rule.iter().all(|word| {
            if word.starts_with('-') {
                return arguments.contains(word);
            }
            let mut follows_option = false;
            for argument in remaining.by_ref() {
                let is_option = argument.starts_with('-');
                if argument == word || !(is_option || follows_option) {
                    return argument == word;
                }
                follows_option = is_option;
            }
            false
        })
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNLISTED: Verdict = Verdict::Unlisted { always: Vec::new() };

    #[track_caller]
    fn check(expected: Verdict, lines: &[&str]) {
        let rules = Rules {
            allow: vec!["cargo test".into(), "git stash".into(), "".into()],
            ask: vec!["cargo test --release".into(), "cat secret.txt".into()],
            deny: vec!["git push".into()],
        };
        let access = |path: &str| match path.starts_with('/') || path.starts_with("..") {
            true => Access::Outside,
            false => Access::Writable,
        };
        let wrong: Vec<_> = (lines.iter())
            .map(|line| (line, judge(&CommandLine::parse(line), &rules, &access)))
            .filter(|(_, verdict)| *verdict != expected)
            .collect();
        assert_eq!(wrong, []);
    }

    #[test]
    fn known_readers_run() {
        check(
            Verdict::ReadOnly,
            &[
                "ls",
                "ls -la src\npwd\n",
                "cat 'a file' \"another one\" a\\ b",
                "git status --short && git --no-pager diff HEAD~1 -- src",
                "git log --oneline -5 | head -n 3",
                "grep -rn --include='*.rs' \"a\\|b\" . 2>/dev/null | sort | uniq -c",
                "rg -A3 'fn \\w+$' src 2>&1; true",
                "find . -name '*.py' -not -path './venv/*'",
                "sed -n 10,20p a.rs",
                "echo git push",
                "git branch -a",
            ],
        );
    }

    #[test]
    fn allow_rules_match_whole_leading_words() {
        check(
            Verdict::Allowed,
            &["cargo test", "cargo  'test' -p x 2>&1 | tail -5", "git stash push"],
        );
        check(UNLISTED, &["cargo testify", "cargo", "./cargo test", "cargo test && rm x"]);
    }

    #[test]
    fn writing_executing_or_leaving_asks() {
        check(
            UNLISTED,
            &[
                "rm a",
                "./ls",
                "cat ../secret",
                "cat .\\./secret",
                "cat '.'\".\"/secret",
                "cat .\\\n./secret",
                "cat /etc/hosts",
                "cat ~/secret",
                "cd .. && cat secret",
                "grep -f/etc/hosts a",
                "grep -R key .",
                "find . -delete",
                "find . -exec rm '{}' +",
                "find -L .",
                "sort -o out in",
                "sort -nro out in",
                "sort --out=out in",
                "uniq in out",
                "sed -i s/a/b/ f",
                "sed -n 'w out' f",
                "sed -n 1p f -i",
                "rg --pre=sh x",
                "git diff --output=out",
                "git -c core.pager=x log",
                "git branch new",
                "git branch -D old",
            ],
        );
    }

    #[test]
    fn anything_but_literal_words_asks() {
        check(
            UNLISTED,
            &[
                "",
                "ls > out",
                "ls >/dev/null ../x",
                "ls 2>&1 >out",
                "cat < a",
                "cat <<EOF\na\nEOF",
                "cat $(echo a)",
                "cat \"`echo a`\"",
                "cat \"$HOME/a\"",
                "cat $'a'",
                "cat <(ls)",
                "cat *",
                "cat {a,../b}",
                "PATH=. ls",
                "ls &",
                "(ls)",
                "ls 'open",
                "ls\rrm",
                "ls\n\\rm a",
                "cargo test $(rm a)",
                "cargo test > out",
            ],
        );
    }

    #[test]
    fn deny_is_found_wherever_the_command_stands() {
        check(
            Verdict::Denied { rule: "git push".into() },
            &[
                "git push",
                "ls && git push origin",
                "cargo test; g\\it 'push'",
                "/usr/bin/git -C sub push",
                "echo $(git push)",
                "for r in a b; do git push $r; done",
                "A=1 env B=2 timeout 5 git push > log",
                "sudo bash -lc 'ls; git push'",
                "eval git push",
            ],
        );
    }
}
