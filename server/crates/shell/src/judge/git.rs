//! Git: which of its commands lose work, and whether a repository makes it run programs.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::{Files, Folders};
use super::risk::{DELETES, Risk};
use crate::parse::{Shape, Word, lists};

const DISCARDS: &str = "This discards uncommitted changes.";
const FORGETS: &str = "This drops commits or stashes that may exist nowhere else.";
/// Subcommands whose risk depends on their arguments.
const SOMETIMES_RISKY: &str = "branch checkout clean gc push reflog reset restore rm stash switch \
    update-ref worktree";
/// Keys and sections of git's configuration that name a program, or bring in more of it.
const RUNS_PROGRAMS: &str = "include includeif fsmonitor pager external textconv command clean \
    smudge process program sshcommand askpass gitproxy uploadpack alternaterefscommand worktree hook";
const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// The subcommand and what follows it.
fn subcommand(arguments: &[Word]) -> &[Word] {
    let mut rest = arguments;
    while let [option, tail @ ..] = rest
        && option.is_flag()
    {
        let takes_value = option.is_in("-C -c --git-dir --work-tree --namespace --config-env");
        rest = tail.get(usize::from(takes_value)..).unwrap_or_default();
    }
    rest
}

pub(super) fn depends_on_computed_word(arguments: &[Word]) -> bool {
    let [name, rest @ ..] = subcommand(arguments) else { return false };
    let defines_alias = arguments.iter().any(|word| word.text.to_lowercase().contains("alias."));
    !name.is_literal()
        || (defines_alias
            && arguments.iter().any(|word| word.passes("--config-env") || word.text == "-c"))
        || (name.is_in(SOMETIMES_RISKY) && rest.iter().any(|word| word.shape == Shape::Computed))
}

pub(super) fn risk<'a>(arguments: &'a [Word], files: &Files<'_>, at: &Folders) -> Option<Risk<'a>> {
    let [name, rest @ ..] = subcommand(arguments) else { return None };
    let passing = |flags: &str| -> Vec<&'a Word> {
        rest.iter().filter(|word| flags.split(' ').any(|flag| word.passes(flag))).collect()
    };
    let has = |flags: &str| !passing(flags).is_empty();
    let with = |why, flags: &str| has(flags).then(|| Risk::new(why, passing(flags)));
    let whole = |why| Risk::new(why, arguments);
    let operands = || rest.iter().filter(|word| !word.is_flag());
    match name.text.as_str() {
        "push" => {
            let mut words = passing("-f -d --force-with-lease --delete --mirror --prune");
            words.extend(operands().filter(|word| word.text.starts_with(['+', ':'])));
            let is_routine = words.is_empty();
            words.push(name);
            Some(Risk { why: "This changes a remote repository.", words, is_routine })
        }
        "reset" => with(DISCARDS, "--hard --merge"),
        "clean" if !rest.first().is_some_and(|word| word.is_in("-n -nd -ndx -dn --dry-run")) => {
            Some(whole(DELETES))
        }
        "checkout" => {
            let is_path = |word: &Word| {
                !word.is_literal() || word.text.contains(['*', ':']) || files.exists(&word.text, at)
            };
            let names_paths = operands().count() > 1 || operands().any(is_path);
            (has("-- -f --force -p --ours --theirs --pathspec-from-file")
                || (names_paths && !has("-b -B")))
            .then(|| whole(DISCARDS))
        }
        "restore" if !has("-S --staged") || has("-W --worktree") => Some(whole(DISCARDS)),
        "switch" => with(DISCARDS, "-f --force --discard-changes"),
        "rm" | "worktree" | "submodule" => with(DISCARDS, "-f --force"),
        "read-tree" | "checkout-index" => with(DISCARDS, "-u -f --force"),
        "stash" => with(FORGETS, "drop clear"),
        "branch" => with(FORGETS, "-D -M -f --force"),
        "reflog" => with(FORGETS, "expire delete drop"),
        "gc" => with(FORGETS, "--prune"),
        "update-ref" => with(FORGETS, "-d"),
        "prune" | "filter-branch" | "filter-repo" => Some(whole(FORGETS)),
        _ => None,
    }
}

/// Whether the repository around `folder` could make `git status` or `git diff` run a program.
pub(super) fn runs_programs(folder: &Path) -> bool {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    for ancestor in folder.ancestors() {
        let dot_git = ancestor.join(".git");
        // A clone can carry a bare repository as ordinary files.
        if ancestor.join("HEAD").is_file() && names_programs(ancestor, ancestor, 0) {
            return true;
        }
        let git_dir = pointed_to(&dot_git, "gitdir:").unwrap_or(dot_git);
        if names_programs(&git_dir, ancestor, 0) {
            return true;
        } else if git_dir.join("HEAD").is_file() {
            break;
        }
    }
    false
}

fn names_programs(git_dir: &Path, work_tree: &Path, depth: usize) -> bool {
    let common = pointed_to(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.into());
    let mut hooks = common.join("hooks");
    for file in [common.join("config"), git_dir.join("config.worktree")] {
        let Some(text) = read(&file) else {
            match file.exists() {
                true => return true,
                false => continue,
            }
        };
        for line in text.lines() {
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            let (key, value) = (key.to_lowercase(), value.trim());
            let names = || key.split(|c: char| !c.is_ascii_alphanumeric());
            // A quoted subsection is a name, such as a branch's, and no key.
            let is_section = key.trim_start().starts_with('[') && key.trim_end().ends_with(']');
            let is_bare_section =
                is_section && !line.contains('=') && key.matches(']').count() == 1;
            let mut keys = names().filter(|name| !name.is_empty());
            let is_listed = |name| lists(RUNS_PROGRAMS, name) && !(depth > 0 && name == "worktree");
            let runs = match is_bare_section {
                true => keys.next().is_some_and(is_listed),
                false => keys.any(is_listed) || (key.contains('[') && value.contains(']')),
            };
            if runs && !lists("true false", value) {
                return true;
            } else if names().any(|name| name == "hookspath") {
                hooks = work_tree.join(value.trim_matches('"'));
            }
        }
    }
    // `git status` refreshes the index, and looks into submodules.
    let modules = if depth > 0 && !git_dir.join("HEAD").exists() { "" } else { "modules" };
    let mut modules = fs::read_dir(git_dir.join(modules)).into_iter().flatten().flatten();
    hooks.join("post-index-change").exists()
        || modules.any(|module| {
            module.file_type().is_ok_and(|kind| kind.is_dir())
                && (depth > 8 || names_programs(&module.path(), work_tree, depth + 1))
        })
}

fn pointed_to(file: &Path, label: &str) -> Option<PathBuf> {
    Some(file.parent()?.join(read(file)?.strip_prefix(label)?.trim()))
}

/// Only a small regular file: a FIFO would block.
fn read(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|file| file.is_file() && file.len() <= MAX_CONFIG_BYTES)?;
    let mut bytes = Vec::new();
    fs::File::open(file).ok()?.take(MAX_CONFIG_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}
