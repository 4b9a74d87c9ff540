//! Commands that the sandbox does not make safe: they destroy work inside it, or publish.
//!
//! This catches a model's mistakes. It cannot be complete, as any script can do the same.

use super::files::{Files, Folders};
use super::{Access, git};
use crate::parse::{Shape, Word, lists};
use crate::rules::leading;

pub(super) const RUNS_DOWNLOAD: &str = "This runs a script straight from a download.";
const PUBLISHES: &str = "This publishes or deploys, which cannot be taken back.";
pub(super) const DELETES: &str = "This deletes files beyond recall.";

const BUILD_OUTPUT: &str = "target build dist out node_modules __pycache__ .pytest_cache \
    .mypy_cache .ruff_cache .tox .venv venv coverage htmlcov .next .nuxt .turbo .parcel-cache \
    .gradle .build _build obj";
/// Programs, and their subcommands that change something out in the world.
const PUBLISHERS: &[(&str, &str)] = &[
    ("cargo", "publish yank"),
    ("npm pnpm yarn bun", "publish unpublish deprecate"),
    ("poetry uv flit hatch pdm deno jsr vsce gradle gradlew", "publish"),
    ("twine", "upload"),
    ("docker podman gem nuget", "push"),
    ("mvn mvnw fly flyctl vercel netlify firebase wrangler", "deploy"),
    ("terraform tofu pulumi", "apply destroy up"),
    ("kubectl", "apply delete"),
    ("helm", "install upgrade uninstall"),
];
/// Flags with which a common tool runs a program of the caller's choice.
const PROGRAM_FLAGS: &str = "--config --exec -exec -toolexec -vettool --upload-pack --receive-pack \
    --script-shell --node-options --eval --pre --ext-diff --extcmd --open-files-in-pager --output \
    --to-command --checkpoint-action --use-compress-program --compress-program --rsh --exec-path \
    --config-env --template --init-script";

pub(super) struct Risk<'a> {
    pub(super) why: &'static str,
    /// The words that make it so.
    pub(super) words: Vec<&'a Word>,
    /// Some users do this all day, so "always" may save a rule for it.
    pub(super) is_routine: bool,
}

impl<'a> Risk<'a> {
    pub(super) fn new(why: &'static str, words: impl IntoIterator<Item = &'a Word>) -> Self {
        Self { why, words: words.into_iter().collect(), is_routine: false }
    }
}

pub(super) fn of<'a>(
    program: &str,
    arguments: &'a [Word],
    files: &Files<'_>,
    at: &Folders,
) -> Option<Risk<'a>> {
    let find = |names: &str| arguments.iter().find(|word| word.is_in(names));
    let whole = |why| Risk::new(why, arguments);
    match program {
        "git" => git::risk(arguments, files, at),
        "rm" => removes_work(arguments, files, at).then(|| whole(DELETES)),
        "find" => find("-delete").map(|_| whole(DELETES)),
        "rsync" => {
            (arguments.iter().any(|word| word.text.starts_with("--del"))).then(|| whole(DELETES))
        }
        "dd" => (arguments.iter().any(|word| word.text.starts_with("of=")))
            .then(|| whole("This overwrites a file or a device.")),
        "gh" => find("create merge delete upload").map(|word| Risk::new(PUBLISHES, [word])),
        "dotnet" | "dart" | "flutter" if find("nuget pub").is_some() => {
            find("push publish").map(|word| Risk::new(PUBLISHES, [word]))
        }
        _ if program.starts_with("python") && find("twine").is_some() => {
            find("upload").map(|word| Risk::new(PUBLISHES, [word]))
        }
        _ if lists("shred wipefs rimraf remove-item ri del erase rd", program)
            || program.starts_with("mkfs") =>
        {
            Some(whole(DELETES))
        }
        "rmdir" if arguments.iter().any(|word| word.passes("-r") || word.passes("-R")) => {
            Some(whole(DELETES))
        }
        _ if lists("pkill killall shutdown reboot poweroff halt", program) => {
            Some(whole("This stops programs that the session did not start."))
        }
        _ => {
            let (_, subcommands) = PUBLISHERS.iter().find(|row| lists(row.0, program))?;
            let word = leading(arguments).iter().find(|word| word.is_in(subcommands))?;
            find("--dry-run").is_none().then(|| Risk::new(PUBLISHES, [word]))
        }
    }
}

fn removes_work(arguments: &[Word], files: &Files<'_>, at: &Folders) -> bool {
    let is_recursive = |word: &Word| ["-r", "-R", "--recursive"].iter().any(|f| word.passes(f));
    let is_output = |word: &Word| {
        let is_named = |part: &str| lists(BUILD_OUTPUT, part) || part.ends_with(".egg-info");
        let parts = || word.text.split('/');
        // `src/build` is as likely to be source.
        parts().take_while(|part| *part != "src").any(is_named)
            && parts().all(|part| part != "..")
            && !word.text.starts_with('/')
            && files.access(word, at) == Access::Writable
            && !files.passes_link(word, at)
    };
    let is_everything =
        |word: &Word| !word.is_literal() && word.text.rsplit('/').next() == Some("*");
    let mut operands = arguments.iter().filter(|word| !word.is_flag());
    arguments.iter().any(|word| word.shape == Shape::Computed)
        || if arguments.iter().any(is_recursive) {
            !operands.all(is_output)
        } else {
            operands.any(|word| is_everything(word) && !is_output(word))
        }
}

/// Whether an expansion could turn this into a risky command.
pub(super) fn depends_on_computed_word(program: &str, arguments: &[Word]) -> bool {
    let could_be = |words: &[Word], names: &str| {
        words.iter().any(|word| names.split(' ').any(|name| word.may_expand_to(name)))
    };
    match program {
        "git" => git::depends_on_computed_word(arguments),
        "find" => {
            let end = arguments.iter().position(|word| word.text.starts_with("-exec"));
            could_be(&arguments[..end.unwrap_or(arguments.len())], "-delete -exec")
        }
        _ => (PUBLISHERS.iter().filter(|row| lists(row.0, program)))
            .any(|row| could_be(leading(arguments), row.1)),
    }
}

pub(super) fn runs_program(program: &str, word: &Word) -> bool {
    let flag = word.text.split('=').next().unwrap_or_default();
    lists(PROGRAM_FLAGS, flag)
        || match program {
            "git" => word.is_in("-c -x") || word.text.starts_with("-O"),
            "go" => lists("--exec --toolexec --vettool -ldflags --ldflags", flag),
            "make" => word.text.contains('=') && !word.is_flag(),
            _ => false,
        }
}

/// The arguments that a common file command changes.
pub(super) fn written_files<'a>(program: &str, arguments: &'a [Word]) -> Vec<&'a Word> {
    let has = |flags: [&str; 2]| arguments.iter().any(|word| flags.iter().any(|f| word.passes(f)));
    let operands = arguments.iter().filter(|word| !word.is_flag() && word.text != "/dev/null");
    match program {
        "cp" | "install" | "ln" if !has(["-t", "--target-directory"]) => {
            operands.rev().take(1).collect()
        }
        "sed" if has(["-i", "--in-place"]) => operands.skip(1).collect(),
        _ if lists("chmod cp install ln mkdir mv rm rmdir tee touch truncate", program) => {
            operands.collect()
        }
        _ => Vec::new(),
    }
}
