//! Runs `git` in a repository that nobody has vouched for.
//!
//! A repository's own settings can name programs. None of them runs here: no hook, monitor, filter,
//! merge driver, text conversion, external diff, signer or transport. Time and output are bounded.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_OUTPUT_MIB: u64 = 32;
const NOWHERE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

const OVERRIDES: [(&str, &str); 11] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", NOWHERE),
    ("core.quotePath", "false"),
    ("color.ui", "false"),
    ("color.diff", "false"),
    ("commit.gpgSign", "false"),
    ("log.showSignature", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("submodule.recurse", "false"),
    // A clone can carry a bare repository, settings and all, as ordinary files.
    ("safe.bareRepository", "explicit"),
];

/// Set when Cowrite itself was started by git, and then they name another repository.
const INHERITED: [&str; 6] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("Could not run git: {0}. Install it, or put it on PATH.")]
    Unavailable(#[from] std::io::Error),
    #[error("This folder is not in a git repository. Run `git init` to make one.")]
    NoRepository,
    #[error("git failed: {message}")]
    Failed { code: Option<i32>, message: String },
    #[error("git gave no answer in {} s, and was stopped.", TIME_LIMIT.as_secs())]
    TimedOut,
    #[error("git printed over {MAX_OUTPUT_MIB} MiB, and was stopped.")]
    TooLarge,
}

/// What `git ARGUMENTS` prints in `folder`, untrimmed. The first argument is the subcommand, and
/// paths are taken literally. Dropping the future stops git.
pub async fn run(folder: &Path, arguments: &[&str]) -> Result<String, GitError> {
    output(&mut guarded(folder, arguments).await?).await
}

/// Makes `name` in `folder` a shallow clone of `url`. It alone may use a transport.
pub async fn clone(folder: &Path, url: &str, name: &str) -> Result<(), GitError> {
    let arguments = ["clone", "--quiet", "--depth=1", "--template=", "--", url, name];
    let mut command = guarded(folder, &arguments).await?;
    output(command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file")).await.map(drop)
}

async fn guarded(folder: &Path, arguments: &[&str]) -> Result<Command, GitError> {
    let names =
        output(git(folder, &OVERRIDES).args(["config", "--list", "--name-only", "-z"])).await?;
    let mut overrides = OVERRIDES.to_vec();
    overrides.extend(names.split('\0').filter_map(|name| Some((name, harmless_value(name)?))));

    let mut command = git(folder, &overrides);
    if let Some((subcommand, rest)) = arguments.split_first() {
        command.arg(subcommand).args(guards(subcommand)).args(rest);
    }
    Ok(command)
}

/// For the settings that name a program under a name of the repository's choosing.
fn harmless_value(name: &str) -> Option<&'static str> {
    match (name.split_once('.')?.0, name.rsplit_once('.')?.1) {
        ("filter", "clean" | "smudge" | "process") => Some(""),
        ("filter", "required") | ("merge", "driver") => Some("false"),
        ("hook", "event") => Some(""),
        _ => None,
    }
}

/// Looking into a submodule's files would bring its own settings into play.
fn guards(subcommand: &str) -> &'static [&'static str] {
    match subcommand {
        "diff" | "diff-files" | "diff-index" | "diff-tree" | "log" | "show" => {
            &["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"]
        }
        "status" => &["--ignore-submodules=dirty"],
        "blame" => &["--no-textconv"],
        _ => &[],
    }
}

fn git(folder: &Path, overrides: &[(&str, &str)]) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-pager", "--no-optional-locks", "--literal-pathspecs", "-C"]).arg(folder);
    for variable in INHERITED {
        command.env_remove(variable);
    }
    command.envs([("LC_ALL", "C"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_TERMINAL_PROMPT", "0")]);
    // Unlike `-c`, this takes a name with `=` in it. A git too old for it refuses, which is safe.
    for (index, (name, value)) in overrides.iter().enumerate() {
        let variable = format!("COWRITE_GIT_{index}");
        command.arg(format!("--config-env={name}={variable}")).env(variable, value);
    }
    command
}

async fn output(command: &mut Command) -> Result<String, GitError> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn()?;
    let finishing = async {
        let (printed, complaint) =
            tokio::try_join!(read(child.stdout.take()), read(child.stderr.take()))?;
        match child.wait().await? {
            status if status.success() => Ok(printed),
            _ if complaint.contains("not a git repository") => Err(GitError::NoRepository),
            status => {
                Err(GitError::Failed { code: status.code(), message: complaint.trim().into() })
            }
        }
    };
    tokio::time::timeout(TIME_LIMIT, finishing).await.unwrap_or(Err(GitError::TimedOut))
}

async fn read(stream: Option<impl AsyncRead + Unpin>) -> Result<String, GitError> {
    let (mut bytes, limit) = (Vec::new(), MAX_OUTPUT_MIB << 20);
    if let Some(stream) = stream
        && stream.take(limit + 1).read_to_end(&mut bytes).await? as u64 > limit
    {
        return Err(GitError::TooLarge);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
