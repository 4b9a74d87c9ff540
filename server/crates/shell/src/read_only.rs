//! The commands known to only read, and to read only what their arguments name.
//!
//! Flags are listed by what is known to be harmless, so an unknown one asks. Left out on purpose
//! are flags that write, run a program, follow links while recursing, or take names from a file.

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
    reads("basename", "", ""),
    reads("cat", "AbeEnstTv", "--number"),
    reads("cmp", "ls", ""),
    reads("cut", "bcdfs", ""),
    reads("dirname", "", ""),
    reads("du", "acdhkms", "--max-depth"),
    reads("echo", "neE", "---"),
    bare("false", "", ""),
    reads(
        "find",
        "",
        "-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin -newer \
         -empty -not -a -and -o -or -prune -print -print0",
    ),
    reads("git blame", "Lelsw", ""),
    bare("git branch", "arv", "--all --list --remotes --show-current"),
    reads("git diff", "bpwMU", GIT_HISTORY),
    reads("git log", "inpwGS", GIT_HISTORY),
    reads("git ls-files", "cdmos", "--cached --modified --others --exclude-standard"),
    reads("git rev-parse", "", "--abbrev-ref --short --show-toplevel --verify"),
    reads("git show", "psUw", GIT_HISTORY),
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
    reads("sort", "fhknruV", ""),
    reads("stat", "c", ""),
    reads("tail", "cnq", "--bytes --lines"),
    reads("tr", "cds", ""),
    bare("true", "", ""),
    bare("uname", "amrs", ""),
    bare("uniq", "cdiu", ""),
    reads("wc", "clmwL", "--bytes --lines --words"),
    reads("which", "a", ""),
    bare("whoami", "", ""),
];

pub(crate) fn is_read_only(words: &[String], is_inside: &dyn Fn(&str) -> bool) -> bool {
    // Which arguments are paths differs by command and flag, so each must be safe as one.
    let stays_inside = |argument: &str| argument.is_empty() || is_inside(argument);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let words = match words[..] {
        ["sed", "-n", script, ref files @ ..] => {
            let is_file = |file: &&str| !file.starts_with('-') && stays_inside(file);
            return prints_line_range(script) && files.iter().all(is_file);
        }
        ["git", "--no-pager", ref rest @ ..] => [&["git"], rest].concat(),
        _ => words,
    };
    KNOWN.iter().any(|known| {
        let name: Vec<&str> = known.name.split(' ').collect();
        words.strip_prefix(&name[..]).is_some_and(|arguments| {
            arguments.iter().all(|argument| {
                let value = argument.split_once('=').map_or("", |(_, value)| value);
                known.accepts(argument) && stays_inside(argument) && stays_inside(value)
            })
        })
    })
}

impl Known {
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
