//! A server as a child process, with a message on each line. Its whole tree ends with the link,
//! or when Cowrite dies.

use std::io;
use std::path::Path;
use std::sync::Arc;

use cowrite_config::{ServerSettings, ServerSource};
use cowrite_providers::Providers;
use cowrite_shell::{Environment, server_command};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;
use tokio::sync::Mutex;
use tokio::task::coop::consume_budget;
use tokio::task::spawn_blocking;

use super::pipe::{Pipe, pipe};
use super::{LARGEST_MESSAGE, Link, TOO_LARGE, Trouble};
use crate::Launch;

const LONGEST_LOG_LINE: usize = 4096;

pub(crate) async fn stdio(
    program: &str,
    settings: &ServerSettings,
    launch: &Launch,
    link: &Arc<Link>,
) -> Result<Pipe, Trouble> {
    // A project's files name its scripts from its root, wherever in it the session is.
    let base = if settings.source == ServerSource::Project { &launch.root } else { &launch.cwd };
    let cwd = settings.cwd.as_ref().map_or(base.clone(), |cwd| base.join(cwd));
    if !cwd.is_dir() {
        return Err(Trouble::new(format!("its `cwd`, {}, is not a folder", cwd.display())));
    }
    let mut child = start(program, settings, launch, &cwd)
        .await
        .map_err(|error| Trouble::new(format!("it cannot be started: {error}")))?;
    let (Some(mut input), Some(output), Some(errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(Trouble::new("it has no standard streams"));
    };

    let (pipe, inlet, mut outlet) = pipe();
    link.spawn(async move {
        while let Some(text) = outlet.recv().await
            && input.write_all((text + "\n").as_bytes()).await.is_ok()
        {}
    });
    let shared = Arc::clone(link);
    link.spawn(async move {
        let link = &*shared;
        let messages = async move {
            let mut output = BufReader::new(output);
            while let Some(line) = next_line(&mut output, LARGEST_MESSAGE).await {
                match line.len() > LARGEST_MESSAGE {
                    true => link.report_unreadable(TOO_LARGE),
                    false => inlet.take(&line, link).await,
                }
            }
        };
        let log = async {
            let mut errors = BufReader::new(errors);
            while let Some(line) = next_line(&mut errors, LONGEST_LOG_LINE).await {
                link.keep_printed(&line);
            }
        };
        let ((), (), status) = tokio::join!(messages, log, child.wait());
        link.lose(link.explain(&match status.ok().and_then(|status| status.code()) {
            Some(code) => format!("it exited with code {code}"),
            None => "it was killed".to_owned(),
        }));
    });
    Ok(pipe)
}

/// Starting a process blocks, and many at once would take every core while the editor waits for
/// its session. So servers start in turn, off the runtime's thread.
async fn start(
    program: &str,
    settings: &ServerSettings,
    launch: &Launch,
    cwd: &Path,
) -> io::Result<Child> {
    static TURN: Mutex<()> = Mutex::const_new(());
    let _turn = TURN.lock().await;
    let keys = Providers::new(&launch.settings).key_variables();
    let environment = Environment::for_child(&launch.settings.commands.env, &keys).await;
    let mut command = server_command(program, &environment)?;
    command.args(&settings.args).envs(&settings.env).current_dir(cwd);
    spawn_blocking(move || command.spawn()).await?
}

/// Of a line longer than `limit`, one byte more than that is kept, and the rest is skipped.
async fn next_line(
    reader: &mut BufReader<impl AsyncRead + Unpin>,
    limit: usize,
) -> Option<Vec<u8>> {
    // Lines come out of the buffer without a wait, and a flood must not starve the other tasks.
    consume_budget().await;
    let (mut line, most) = (Vec::new(), limit as u64 + 1);
    (&mut *reader).take(most).read_until(b'\n', &mut line).await.ok().filter(|&count| count > 0)?;
    let mut is_whole = line.ends_with(b"\n");
    while !is_whole {
        let mut rest = Vec::new();
        let count = (&mut *reader).take(1 << 16).read_until(b'\n', &mut rest).await.ok()?;
        is_whole = count == 0 || rest.ends_with(b"\n");
    }
    Some(line)
}
