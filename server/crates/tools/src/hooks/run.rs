//! One hook's process. Its whole tree ends when it exits, runs out of time, or is cancelled.

use std::io;
use std::time::Duration;

use cowrite_agent::Desk;
use cowrite_config::{Hook, redact};
use cowrite_providers::Providers;
use cowrite_shell::{CommandLine, Environment, filter_command, shell_argv};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

const DEFAULT_TIMEOUT_S: u64 = 30;
/// Of each stream. The rest is read and dropped.
const MOST_BYTES: u64 = 1 << 20;

pub(super) struct Output {
    pub(super) code: Option<i32>,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

/// The error completes a sentence that begins with "It".
pub(super) async fn run(hook: &Hook, input: &Value, desk: &Desk) -> Result<Output, String> {
    let keys = Providers::new(desk.settings()).key_variables();
    let environment = Environment::for_child(&desk.settings().commands.env, &keys).await;
    let seconds = hook.timeout_s.map_or(DEFAULT_TIMEOUT_S, u64::from);
    let line = format!("{}\n", redact::text(&input.to_string()));
    let running = exchange(hook, &line, &environment, desk);
    match tokio::time::timeout(Duration::from_secs(seconds), running).await {
        Ok(output) => output.map_err(|error| format!("could not be run: {error}.")),
        Err(_) => Err(format!("did not end within {seconds} s (`timeout_s`).")),
    }
}

async fn exchange(
    hook: &Hook,
    line: &str,
    environment: &Environment,
    desk: &Desk,
) -> io::Result<Output> {
    // Never a sub-agent's worktree, where a script could hold edits that nobody has approved.
    let root = desk.root_project().root();
    let argv = shell_argv(&CommandLine::parse(&hook.command));
    let mut child = filter_command(&argv[0], environment)?
        .args(&argv[1..])
        .current_dir(root)
        .env("COWRITE_PROJECT_DIR", root)
        .envs(hook.plugin.as_ref().map(|folder| ("COWRITE_PLUGIN_ROOT", folder)))
        .spawn()?;
    // The tree lives only while `stdin` is held.
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::other("it has no pipes"));
    };
    // A hook need not read its input, so a failed write means nothing.
    let (_, stdout, stderr, status) =
        tokio::join!(stdin.write_all(line.as_bytes()), drain(stdout), drain(stderr), child.wait());
    Ok(Output { code: status?.code(), stdout: stdout?, stderr: stderr? })
}

async fn drain(mut stream: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut kept = Vec::new();
    (&mut stream).take(MOST_BYTES).read_to_end(&mut kept).await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    // Before anything is cut short, since half a key would not be recognised.
    Ok(redact::text(String::from_utf8_lossy(&kept).trim_start_matches('\u{feff}').trim()).into())
}
