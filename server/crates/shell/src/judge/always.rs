//! The rule that "always" saves: the words that say what a command does, and no fewer.

use super::wrappers::SHELLS;
use crate::parse::{Word, lists};

const INTERPRETERS: &str = "python py pypy node nodejs ruby perl php lua luajit rscript julia \
    osascript tsx ts-node . source";
/// Tools with one job, whose name is rule enough.
const SINGLE_PURPOSE: &str = "black clang-format ctest eslint flake8 gofmt isort jest mkdir mocha \
    mypy phpunit prettier pylint pyright pytest rspec rubocop rustfmt shellcheck stylua touch tox \
    tsc vitest";
/// Tools whose first operand says what they do.
const HAS_SUBCOMMANDS: &str = "bazel bun bundle cargo composer dart deno docker dotnet flutter gh \
    git go gradle gradlew just kubectl make mix mvn mvnw ninja npm pdm pip pip3 pipenv pixi pnpm \
    podman poetry rake ruff swift terraform uv yarn zig conda hatch";
/// Subcommands that say nothing until the next word.
const GROUPS: &str = "compose container dlx exec image issue pip pr release remote repo run \
    run-script stash submodule tool workspace worktree x";
/// Subcommands that run anything, or set what runs later.
const UNBOUNDED: &str = "git:config git:bisect git:difftool git:filter-branch git:grep git:diff \
    git:log git:show git:status git:blame git:cat-file docker:run docker:exec podman:run \
    podman:exec kubectl:exec kubectl:run deno:eval gh:api gh:auth npm:config";

pub(super) fn is_interpreter(program: &str) -> bool {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    lists(INTERPRETERS, program) || lists(INTERPRETERS, unversioned) || lists(SHELLS, program)
}

pub(super) fn narrow_rule(words: &[Word]) -> Option<&[Word]> {
    let rule = words.get(..rule_length(words, 3)?)?;
    let needs_no_quotes = |word: &Word| {
        word.is_literal()
            && !word.text.is_empty()
            && word.text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@+".contains(c))
    };
    rule.iter().all(needs_no_quotes).then_some(rule)
}

/// `runners` bounds how many runners may be stacked.
fn rule_length(words: &[Word], runners: usize) -> Option<usize> {
    let program = words.first()?.program();
    let operand = |at: usize| words.get(at).filter(|word| !word.text.starts_with(['-', '+']));
    let inner = |at: usize| Some(at + rule_length(words.get(at..)?, runners.checked_sub(1)?)?);
    if is_interpreter(&program) {
        return match words.get(1)?.text.as_str() {
            "-m" if operand(2)?.is_in("pip uv") => inner(2),
            "-m" if program.starts_with("py") && !operand(2)?.is_in("timeit pdb runpy") => Some(3),
            _ => operand(1).map(|_| 2),
        };
    }
    if lists("npx bunx uvx", &program) {
        return inner(1);
    }
    if !lists(HAS_SUBCOMMANDS, &program) {
        let is_own_script =
            words[0].text.starts_with("./") || words[0].text.starts_with("scripts/");
        return (lists(SINGLE_PURPOSE, &program) || is_own_script).then_some(1);
    }
    let subcommand = operand(1)?;
    let runs_command = subcommand.is_in("exec dlx x")
        || (subcommand.text == "run" && lists("uv poetry pdm pipenv pixi conda hatch", &program));
    if lists(UNBOUNDED, &format!("{program}:{}", subcommand.text)) {
        None
    } else if runs_command {
        inner(2)
    } else if subcommand.is_in(GROUPS) && !lists("cargo dotnet make just swift", &program) {
        operand(2).filter(|word| !word.is_in("run exec foreach")).map(|_| 3)
    } else {
        Some(2)
    }
}
