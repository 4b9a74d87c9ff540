//! The commands known to only read, and to read only what their arguments name.
//!
//! Flags are listed by what is known to be harmless, so an unknown one asks. Left out on purpose
//! are flags that write, run a program, follow links while recursing, or take names from a file.

use std::path::Path;

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;

use super::command::TAKES_PATTERNS;
use super::files::{Files, Folders};
use super::{Access, git};
use crate::parse::{Word, lists};

struct Known {
    /// The program, and its subcommand if it has one.
    name: &'static str,
    /// Letters that may follow one dash, alone or together. Digits always may.
    letters: &'static str,
    /// Whole flags, which may carry `=value`.
    flags: &'static str,
    takes_operands: bool,
}

const fn reads(name: &'static str, letters: &'static str, flags: &'static str) -> Known {
    Known { name, letters, flags, takes_operands: true }
}

/// For a command that an operand would turn into one that writes.
const fn bare(name: &'static str, letters: &'static str, flags: &'static str) -> Known {
    Known { name, letters, flags, takes_operands: false }
}

const GIT_HISTORY: &str = "--oneline --stat --shortstat --numstat --name-only --name-status \
    --cached --staged --patch --no-patch --unified --word-diff --check --color --no-color --graph \
    --decorate --all --follow --reverse --merges --no-merges --first-parent --max-count --author \
    --since --until --grep --format --pretty --date --abbrev-commit --diff-filter --no-ext-diff";

const KNOWN: &[Known] = &[
    reads("[", "defhLnrswxz", ""),
    reads("basename", "", ""),
    reads("cat", "AbeEnstTv", "--number"),
    reads("cmp", "ls", ""),
    reads("comm", "", ""),
    reads("command -v", "", ""),
    reads("cut", "bcdfs", ""),
    bare("date", "uIR", ""),
    reads("diff", "abBiqsuUwy", "--brief --unified --color"),
    reads("dirname", "", ""),
    reads("du", "acdhkms", "--max-depth"),
    reads("echo", "neE", "---"),
    reads("exit", "", ""),
    bare("false", "", ""),
    reads(
        "find",
        "",
        "-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin -newer \
         -empty -not -a -and -o -or -prune -print -print0",
    ),
    reads("git blame", "Lelsw", ""),
    bare("git branch", "arv", "--all --list --remotes --show-current"),
    reads("git check-ignore", "qv", ""),
    reads("git describe", "", "--tags --always --long"),
    reads("git diff", "bpwMU", GIT_HISTORY),
    reads("git log", "inpwGS", GIT_HISTORY),
    reads("git ls-files", "cdmos", "--cached --modified --others --exclude-standard"),
    reads("git merge-base", "", "--is-ancestor"),
    reads("git rev-list", "n", "--count --all --max-count"),
    reads("git rev-parse", "", "--abbrev-ref --short --show-toplevel --verify"),
    reads("git show", "psUw", GIT_HISTORY),
    bare("git stash list", "", ""),
    bare("git tag", "ln", "--list"),
    reads("git status", "bsu", "--short --branch --porcelain --untracked-files -uno -uall"),
    reads(
        "grep",
        "ABCEFHILPcehilmnoqrsvwx",
        "--include --exclude --exclude-dir --color --count --ignore-case --line-number --recursive",
    ),
    reads("head", "cnq", "--bytes --lines"),
    reads("ls", "AFRSadhilprst", "--all --color"),
    reads("nl", "ab", ""),
    bare("pwd", "LP", ""),
    reads(
        "rg",
        "ABCFHINPSTUceghilmnoqstuvwx",
        "--files --files-with-matches --glob --type --hidden --no-ignore --count --context \
         --fixed-strings --ignore-case --line-number --max-count --no-heading --color",
    ),
    reads("readlink", "ef", ""),
    reads("realpath", "", ""),
    reads("seq", "sw", ""),
    reads("sha256sum", "", ""),
    reads("sleep", "", ""),
    reads("sort", "fhknruV", ""),
    reads("stat", "c", ""),
    reads("tail", "cnq", "--bytes --lines"),
    reads("test", "defhLnrswxz", ""),
    reads("tr", "cds", ""),
    bare("true", "", ""),
    bare("uname", "amrs", ""),
    bare("uniq", "cdiu", ""),
    reads("wc", "clmwL", "--bytes --lines --words"),
    reads("which", "a", ""),
    bare("whoami", "", ""),
];

pub(super) fn is_read_only(words: &[Word], files: &Files<'_>, at: &Folders) -> bool {
    let in_folder = |folder: &Path| {
        let expanded: Option<Vec<_>> =
            words.iter().map(|word| files.expand(word, folder)).collect();
        expanded.is_some_and(|expanded| {
            let words: Vec<&str> = expanded.iter().flatten().map(String::as_str).collect();
            only_reads(&words, files, folder)
        })
    };
    at.known().is_some_and(|folders| folders.iter().all(|folder| in_folder(folder)))
}

fn only_reads(words: &[&str], files: &Files<'_>, folder: &Path) -> bool {
    let at = Folders::one(folder);
    // Which arguments are paths differs by command and flag, so each must be safe as one.
    let stays_inside = |argument: &&str| {
        let is_pattern = lists(TAKES_PATTERNS, words[0]);
        files.argument_access(&Word::literal(argument), &at, is_pattern) <= Access::Readable
    };
    let is_printer = |format: &str| !format.starts_with('-') && !format.contains('n');
    let arguments = &words[1..];
    match words {
        ["sed", "-n", script, names @ ..] => {
            prints_line_range(script)
                && names.iter().all(|name| !name.starts_with('-') && stays_inside(name))
        }
        // `-v` and `%n` set variables.
        ["printf", format, ..] => is_printer(&format.replace("\\n", "")),
        ["git", "--no-pager", next, rest @ ..] if *next != "--no-pager" => {
            only_reads(&[&["git", *next], rest].concat(), files, folder)
        }
        ["git", "-C", to, next, rest @ ..] if !next.starts_with('-') => {
            files.access(&Word::literal(to), &at) <= Access::Readable
                && only_reads(&[&["git", *next], rest].concat(), files, &folder.join(to))
        }
        _ if !KNOWN.iter().any(|known| known.matches(words)) => false,
        ["echo", ..] => true,
        _ if !arguments.iter().all(stays_inside) => false,
        ["git", ..] => !git::runs_programs(folder) && !diffs_secret(arguments, files, folder),
        ["diff", ..] => !arguments.iter().any(|name| folder.join(name).is_dir()),
        ["grep" | "rg", ..] => searches_no_secret(words, files, folder) == Some(true),
        _ => true,
    }
}

/// A secret file that git does not ignore may be tracked, and so appear in a patch.
fn diffs_secret(arguments: &[&str], files: &Files<'_>, folder: &Path) -> bool {
    let has = |flags: &str| arguments.iter().any(|argument| lists(flags, argument));
    let asks_for_patch = arguments.iter().any(|argument| {
        let word = Word::literal(argument);
        ["-p", "--patch", "--unified", "--word-diff"].iter().any(|flag| word.passes(flag))
            || argument.starts_with("-U")
    });
    let is_summary = has("--stat --shortstat --numstat --name-only --name-status -s --no-patch");
    if !(asks_for_patch || (lists("diff show", arguments[0]) && !is_summary)) {
        return false;
    }
    let root = folder.ancestors().find(|root| root.join(".git").exists()).unwrap_or(folder);
    let paths = arguments.iter().skip_while(|argument| **argument != "--").skip(1);
    let mut paths: Vec<_> = paths.map(|path| folder.join(path)).collect();
    if paths.is_empty() || !paths.iter().all(|path| path.exists()) {
        paths = vec![root.into()];
    }
    paths.iter().any(|path| {
        let mut walk = WalkBuilder::new(path);
        walk.hidden(false).ignore(false).filter_entry(|entry| entry.file_name() != ".git");
        files.meets_secret(&walk) == Some(true)
    })
}

/// Walks at least the files that the search would. None if that cannot be done.
fn searches_no_secret(words: &[&str], files: &Files<'_>, folder: &Path) -> Option<bool> {
    let is_rg = words[0] == "rg";
    let has = |flags: &str| {
        words.iter().any(|word| flags.split(' ').any(|flag| Word::literal(word).passes(flag)))
    };
    if words.get(1) == Some(&"--files") || !(is_rg || has("-r --recursive")) {
        return Some(true);
    }
    let (mut globs, mut operands) = (OverrideBuilder::new(folder), Vec::new());
    let (mut is_exact, mut rest) = (true, words[1..].iter().copied());
    while let Some(word) = rest.next() {
        match word.split_once('=').unwrap_or((word, "")) {
            ("-g" | "--glob", "") => {
                globs.add(rest.next()?).ok()?;
            }
            ("--glob" | "--include", glob) if !glob.is_empty() => {
                let is_usable = is_rg || !(glob.starts_with('!') || glob.contains('/'));
                is_exact &=
                    is_usable && (is_rg || !words.iter().any(|w| w.starts_with("--exclude=")));
                globs.add(glob).ok()?;
            }
            ("--exclude-dir", name) if !name.is_empty() && !name.contains(['/', '{']) => {
                is_exact &= !words.iter().any(|word| word.contains(name) && !word.starts_with('-'));
                globs.add(&format!("!{name}/")).ok()?;
            }
            ("-A" | "-B" | "-C" | "-m" | "-t" | "--type" | "--context" | "--max-count", "") => {
                rest.next();
            }
            // These may take the next word, so that it is no longer clear which are paths.
            ("--" | "--include" | "--exclude" | "--exclude-dir" | "--color", "") => {
                is_exact = false
            }
            _ if word.starts_with("--") => {}
            _ if word.starts_with('-') => {
                let takes_value = word.ends_with(['A', 'B', 'C', 'm']);
                is_exact &= !takes_value && !word.contains(['e', 'g', 't', 'T']);
            }
            _ => operands.push(folder.join(word)),
        }
    }
    let mut roots = operands.split_off(usize::from(is_exact).min(operands.len()));
    if !is_exact || !roots.iter().any(|root| root.exists()) {
        roots.push(folder.into());
    }
    let globs = globs.build().ok()?;
    for root in roots.iter().filter(|root| root.is_dir()) {
        let mut walk = WalkBuilder::new(root);
        let is_filtered = is_rg && is_exact && !has("-u --no-ignore");
        walk.standard_filters(is_filtered).hidden(is_filtered && !has("-t --type --hidden"));
        if is_exact {
            walk.overrides(globs.clone());
        }
        if files.meets_secret(&walk)? {
            return Some(false);
        }
    }
    Some(true)
}

impl Known {
    fn matches(&self, words: &[&str]) -> bool {
        let name: Vec<&str> = self.name.split(' ').collect();
        let arguments = words.strip_prefix(&name[..]);
        arguments.is_some_and(|arguments| arguments.iter().all(|argument| self.accepts(argument)))
    }

    fn accepts(&self, argument: &str) -> bool {
        let flag = argument.split_once('=').map_or(argument, |(flag, _)| flag);
        match argument.strip_prefix('-') {
            None | Some("" | "-") => self.takes_operands,
            Some(letters) => {
                self.flags.split_whitespace().any(|known| known == flag)
                    || letters.chars().all(|c| c.is_ascii_digit() || self.letters.contains(c))
            }
        }
    }
}

/// Whether a sed script is like `10,20p`. Others can write files and run programs.
fn prints_line_range(script: &str) -> bool {
    let is_range = |range: &str| range.chars().all(|c| c.is_ascii_digit() || ",$".contains(c));
    script.strip_suffix('p').is_some_and(is_range)
}
