//! Which variables a command line may set without changing what its commands are.

use crate::parse::{Word, lists};

const HARMLESS: &str = "CARGO_INCREMENTAL CARGO_TERM_COLOR CGO_ENABLED CI CLICOLOR CLICOLOR_FORCE \
    COLUMNS DEBUG FORCE_COLOR GOARCH GOOS LANG LC_ALL LC_COLLATE LC_CTYPE LINES LOG_LEVEL NODE_ENV \
    NO_COLOR PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONUNBUFFERED PYTHONUTF8 RUST_BACKTRACE \
    RUST_LOG RUST_MIN_STACK RUST_TEST_THREADS TERM TZ VERBOSE";
/// Harmless when they turn a prompt or pager off.
const HARMLESS_WITH_VALUE: &str = "PAGER=cat GIT_PAGER=cat PAGER= GIT_PAGER= GIT_EDITOR=true \
    GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0";
const LOADS_CODE: &str = "BASH_ENV BASHOPTS LD_AUDIT LD_PRELOAD PROMPT_COMMAND PS4 SHELLOPTS";
const LOADS_CODE_PREFIXES: [&str; 4] = ["BASH_ALIASES", "BASH_CMDS", "BASH_FUNC_", "DYLD_INSERT"];

pub(super) enum Variable {
    Harmless,
    /// Such as `PATH`: no `allow` rule applies any longer, but the sandbox still holds.
    Other,
    LoadsCode,
}

pub(super) fn classify(assignment: &Word) -> Variable {
    let (name, value) = assignment.text.split_once('=').unwrap_or((&assignment.text, ""));
    let name = name.trim_end_matches('+');
    // A locale or time zone with a path in it names a file to load.
    let is_plain = assignment.is_literal() && !value.starts_with('/') && !value.contains("..");
    let is_identity = name.starts_with("GIT_AUTHOR_") || name.starts_with("GIT_COMMITTER_");
    if is_plain && (lists(HARMLESS, name) || assignment.is_in(HARMLESS_WITH_VALUE)) {
        Variable::Harmless
    } else if lists(LOADS_CODE, name)
        || LOADS_CODE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (name.starts_with("GIT_") && !is_identity)
    {
        Variable::LoadsCode
    } else {
        Variable::Other
    }
}

/// Bash runs the command in `a[$(command)]` when it takes that text for a number or a name.
pub(super) fn hides_command(word: &Word) -> bool {
    let subscript = word.text.split_once('[').map_or("", |(_, subscript)| subscript);
    subscript.contains("$(") || subscript.contains('`')
}
